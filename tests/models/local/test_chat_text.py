import pytest
from tokenizers import Tokenizer, models
from transformers import PreTrainedTokenizerFast

from argllm_graph.errors import ModelUnavailableError
from argllm_graph.models.local.model import chat_text

MESSAGES = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}]


def refusing(role):
    template = (
        "{% for m in messages %}{% if m.role == 'ROLE' %}{{ raise_exception('No ROLE') }}{% endif %}"
        "{{ m.role }}: {{ m.content }}{% endfor %}"
    ).replace("ROLE", role)
    return PreTrainedTokenizerFast(tokenizer_object=Tokenizer(models.BPE()), chat_template=template)


def test_a_template_without_a_system_role_gets_that_text_in_the_first_question():
    assert chat_text(refusing("system"), MESSAGES) == "user: Be brief.\n\nWhy?"


def test_a_template_that_fails_otherwise_is_one_clear_error():
    with pytest.raises(ModelUnavailableError, match="No user"):
        chat_text(refusing("user"), MESSAGES)
