// The histogram, and the marks on clipped pixels. A pixel is blown if any channel is full, and black if all are empty.

import { $ } from "./dom.js";

const COLOURS = ["#e5484d", "#30a46c", "#3e7bfa"];
const BLOWN_MARK = Uint8ClampedArray.of(255, 0, 80);
const BLACK_MARK = Uint8ClampedArray.of(0, 90, 255);
const SAMPLES = 150_000;

const isBlown = (data, at) => data[at] === 255 || data[at + 1] === 255 || data[at + 2] === 255;
const isBlack = (data, at) => (data[at] | data[at + 1] | data[at + 2]) === 0;

export function withMarks({ data, width, height }) {
  const marked = data.slice();
  for (let at = 0; at < data.length; at += 4) {
    if (isBlown(data, at)) marked.set(BLOWN_MARK, at);
    else if (isBlack(data, at)) marked.set(BLACK_MARK, at);
  }
  return new ImageData(marked, width, height);
}

export function drawHistogram({ data }) {
  const channels = COLOURS.map(() => new Uint32Array(256));
  const stride = 4 * (Math.floor(data.length / 4 / SAMPLES) | 1);
  let [total, blown, black] = [0, 0, 0];
  for (let at = 0; at < data.length; at += stride, total++) {
    for (let channel = 0; channel < 3; channel++) channels[channel][data[at + channel]]++;
    blown += isBlown(data, at);
    black += isBlack(data, at);
  }
  const share = (number) => `${((100 * number) / total).toFixed(1)}%`;
  $("clipped").textContent = `${share(black)} black · ${share(blown)} blown`;

  const { width, height } = $("histogram");
  const context = $("histogram").getContext("2d");
  // A spike at either end would flatten the rest.
  const peak = Math.max(1, ...channels.map((counts) => Math.max(...counts.subarray(2, 254))));
  context.clearRect(0, 0, width, height);
  context.globalCompositeOperation = "lighter";
  channels.forEach((counts, channel) => {
    context.beginPath();
    context.moveTo(0, height);
    counts.forEach((number, level) => context.lineTo((level / 255) * width, height * (1 - (0.94 * number) / peak)));
    context.lineTo(width, height);
    context.fillStyle = `${COLOURS[channel]}b0`;
    context.fill();
  });
}
