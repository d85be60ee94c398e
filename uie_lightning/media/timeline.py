"""The times of a clip's packets, made to start at zero and to run on across joins."""

from fractions import Fraction

import av

# As in FFmpeg: a shorter gap is a pause, and a longer one is another recording.
_LONGEST_GAP = 10


class Timeline:
    """With `joins`, the file may be several recordings end to end, each with a clock of its own."""

    def __init__(self, origin: Fraction, *, joins: bool) -> None:
        self.end = 0.0
        self._joins = joins
        # What each recording's times are moved by, and for each track its recording and its last times.
        self._shifts = [-float(origin)]
        self._parts: dict[int, int] = {}
        self._last_read: dict[int, float] = {}
        self._last_placed: dict[int, int] = {}

    @property
    def crossings(self) -> int:
        """How often a track has passed a join."""
        return sum(self._parts.values())

    def place(self, packet: av.Packet) -> None:
        """Change the packet's times."""
        stamp = packet.pts if packet.dts is None else packet.dts
        if stamp is None:
            return
        track, tick = packet.stream.index, float(packet.time_base)
        follows_joins = self._joins and packet.stream.type in ("video", "audio")
        shift = round(self._shifts[self._part(track, stamp * tick) if follows_joins else -1] / tick)
        if follows_joins:
            # At a join, one track of the new recording may begin before that of the old one has ended.
            shift = max(shift, self._last_placed.get(track, stamp + shift - 1) + 1 - stamp)
            self._last_placed[track] = stamp + shift
        if packet.dts is not None:
            packet.dts += shift
        if packet.pts is not None:
            packet.pts += shift
        self.end = max(
            self.end, ((stamp + shift if packet.pts is None else packet.pts) + (packet.duration or 0)) * tick
        )

    def _part(self, track: int, seconds: float) -> int:
        part = self._parts.get(track, len(self._shifts) - 1)
        # Where only presentation times are given, reordered frames step back a little.
        if not -0.2 < seconds - self._last_read.get(track, seconds) < _LONGEST_GAP:
            part = max(part + 1, len(self._shifts) - 1)
            if part == len(self._shifts):
                self._shifts.append(self.end - seconds)
        self._parts[track], self._last_read[track] = part, seconds
        return part
