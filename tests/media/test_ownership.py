import threading

from uie_lightning.media.ownership import LOCK_NAME, owned


def test_a_second_owner_waits_for_the_first(tmp_path, capsys):
    order = []

    def second():
        with owned(tmp_path):
            order.append("second")

    thread = threading.Thread(target=second)
    with owned(tmp_path):
        thread.start()
        thread.join(0.3)
        order.append("first")
    thread.join()
    assert order == ["first", "second"]
    assert "Waiting for another process" in capsys.readouterr().err


def test_what_a_killed_owner_left_is_removed_and_nothing_else(tmp_path):
    left, kept = [".partial-work", "a/.partial-1.jpg"], ["a/b.jpg", f"other/{LOCK_NAME}", "other/.partial-2.jpg"]
    for name in left + kept:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    with owned(tmp_path):
        pass
    found = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()}
    assert found - {LOCK_NAME} == set(kept)
