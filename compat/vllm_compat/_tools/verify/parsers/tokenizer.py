"""A made-up tokenizer that encodes any text, and cuts the samples much as a real one would."""

import json
import re
from pathlib import Path

import tokenizers
import transformers

from ..parser_settings import ParserSettings

_END = "<|verify_end|>"
_CHAT = "{% for each in messages %}{{ each.role }}: {{ each.content }}\n{% endfor %}assistant: "
PROMPT_END = "verify_prompt_end"
"""The template's argument for what a real template puts last, such as `<think>`."""


def make_tokenizer(parsers: ParserSettings, folder: Path) -> None:
    """Each marker is a token, and so is each word of the samples. Other text goes byte by byte."""
    cutter = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    markers = sorted([*parsers.tokens, *parsers.special_tokens, _END], key=len, reverse=True)
    texts = [each.text for each in parsers.samples]
    # With the words of the prompts too, these fit a small context.
    texts += [json.dumps(each.request, ensure_ascii=False) for each in parsers.samples]
    texts.append(parsers.chat_template or _CHAT)
    words = {
        word
        for text in texts
        for stretch in re.split("|".join(map(re.escape, markers)), text)
        for word, _ in cutter.pre_tokenize_str(stretch)
    }
    pieces = sorted({*cutter.alphabet(), *words})
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, [], ignore_merges=True))
    tokenizer.pre_tokenizer, tokenizer.decoder = cutter, tokenizers.decoders.ByteLevel()
    tokenizer.add_special_tokens([_END, *parsers.special_tokens])
    tokenizer.add_tokens([tokenizers.AddedToken(each, normalized=False) for each in parsers.tokens])
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        eos_token=_END,
        chat_template=f"{_CHAT}{{{{ {PROMPT_END} }}}}",
        clean_up_tokenization_spaces=False,
    ).save_pretrained(folder)
