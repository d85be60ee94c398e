from uie_lightning.bench.complexity import complexity_rows


def test_rows_hold_the_counts_and_a_speedup_over_the_baseline():
    udcp, uwcnn = complexity_rows(["uwcnn"], size=16, baseline="udcp")
    assert (udcp["name"], udcp["parameters"], udcp["multiply_adds"], udcp["speedup"]) == ("udcp", 0, None, 1)
    assert uwcnn["parameters"] == 39_972
    # Every weight but the 147 biases is used once for each pixel.
    assert uwcnn["multiply_adds"] == (39_972 - 147) * 16 * 16
    assert uwcnn["speedup"] == udcp["value"] / uwcnn["value"]
