"""Mistakes in a kernel must be loud."""

import pytest

from minmoves_solvers.core.batch import Results
from minmoves_solvers.core.limits import Limits
from minmoves_solvers.core.meter import Meter, begin_board, end_board
from minmoves_solvers.native.jit import entry


def test_two_closures_of_one_function_have_their_own_code():
    def adding(amount):
        return entry(lambda number: number + amount)

    assert (adding(1)(10), adding(2)(10)) == (11, 12)


@entry
def _finish(meter, answers, length, lower_bound):
    begin_board(meter, answers, 0)
    end_board(meter, answers, 0, length, lower_bound)


@pytest.mark.parametrize(("lower_bound", "cause"), [(4, "without a cause"), (6, "above its own")])
def test_a_search_cannot_end_with_unequal_bounds_and_no_verdict(lower_bound, cause):
    answers = Results.allocate(1, 4)
    with pytest.raises(AssertionError, match=cause):
        _finish(Meter.start(Limits()), answers, 5, lower_bound)
