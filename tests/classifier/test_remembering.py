import numpy as np

from classifier.remembering import remembered


def test_a_result_is_reused_only_for_the_same_contents():
    calls = []

    @remembered
    def described(array, unit=""):
        calls.append(array)
        return f"{array.tolist()}{unit}"

    zeros = np.zeros(2, dtype=np.int64)
    assert described(zeros) == described(zeros.copy()) == "[0, 0]"
    assert len(calls) == 1
    assert described(zeros.astype(float)) == "[0.0, 0.0]"
    assert described(zeros.reshape(2, 1)) == "[[0], [0]]"
    assert described(zeros, unit="%") == "[0, 0]%"
    zeros[1] = 7
    assert described(zeros) == "[0, 7]"
