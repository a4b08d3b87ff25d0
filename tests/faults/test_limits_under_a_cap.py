from tests import limits
from tests.service import Service


def test_input_past_each_limit_is_refused_with_little_memory(model, subtests):
    with Service() as service:
        key = limits.prepare(service, model)
        before = service.children()
        for name, excess in limits.excesses().items():
            with subtests.test(name):
                status, message = limits.send(service, key, excess)
                assert (status, excess.says in message) == (excess.status, True), message
        assert service.children() == before
