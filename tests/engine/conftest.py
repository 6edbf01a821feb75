import pytest

from support.model_answers import REGRESSION, SHOP


@pytest.fixture
def shop(repo):
    repo.commit(SHOP, "Add percentage discounts")
    repo.write(REGRESSION)
    return repo
