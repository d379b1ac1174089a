from hypothesis import given
from hypothesis import strategies as st

from smokewatch_services.web.dashboard.charts import Matrix, y_scale


@given(st.integers(0, 10**9) | st.floats(1e-4, 1e4), st.sampled_from([3, 5]))
def test_a_scale_starts_at_zero_and_just_holds_the_highest_value(highest, steps):
    scale = y_scale(highest, steps, whole=isinstance(highest, int))
    assert scale[0] == 0
    assert 2 <= len(scale) <= steps + 1
    assert scale[-2] <= highest <= scale[-1] * 1.00001
    if isinstance(highest, int):
        assert all(tick == int(tick) for tick in scale)


@given(st.dictionaries(st.tuples(*[st.sampled_from("abcde")] * 2), st.integers(1, 99), min_size=1))
def test_a_matrix_keeps_the_largest_row_and_shades_in_order(cells):
    matrix = Matrix.of_largest(cells, 3)
    sums = {row: sum(n for key, n in cells.items() if key[0] == row) for row, _ in cells}
    assert sums[matrix.rows[0]] == max(sums.values())
    shades = [matrix.shade(count) for count in sorted(matrix.cells.values())]
    assert shades == sorted(shades)
    assert shades[0] >= 1
    assert shades[-1] == 5
