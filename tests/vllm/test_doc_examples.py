import pytest

from support.docs import PAGES, run_examples


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page):
    assert run_examples(page)
