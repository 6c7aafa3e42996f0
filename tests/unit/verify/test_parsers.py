"""The parsers' settings, and the verdict on a made-up server whose tokens are characters."""

import codecs
import json

import pytest

from vllm_compat import UsageError
from vllm_compat._tools.verify.parser_settings import parsers_from
from vllm_compat._tools.verify.parsers.hearing import END, ReplyError, Spared
from vllm_compat._tools.verify.parsers.messages import streamed_message, whole_message
from vllm_compat._tools.verify.parsers.proof import change, proof
from vllm_compat._tools.verify.parsers.splits import pieces, splits
from vllm_compat._tools.verify.record.identity import identity_of
from vllm_compat._tools.verify.settings import from_table

THINKS = {"reasoning-parser": "mine", "samples": ["let me see|It is so."]}
CALLS = {"tool-parser": "mine", "tools": ["f"], "samples": ["x"]}


def parsed(text):
    reasoning, _, content = text.partition("|") if "|" in text or text.islower() else ("", "", text)
    return {"reasoning": reasoning, "content": content}


def sound(before, piece):
    old, new = parsed(before), parsed(before + piece)
    return {name: new[name][len(old[name]) :] for name in new}


class Server:
    def __init__(self, stream=sound):
        self.stream, self.streams = stream, []

    def tokens(self, text):
        return list(map(ord, text))

    def text(self, tokens):
        return "".join(chr(each) for each in tokens if each != END)

    def logged(self):
        return ""

    def answer(self, sample, tokens, cuts):
        if cuts is None:
            return [{"choices": [{"message": parsed(sample.text), "finish_reason": "stop"}]}]
        self.streams.append(pieces(tokens, cuts))
        events, said = [], []
        for piece in self.streams[-1]:
            choice = {"delta": self.stream(self.text(said), self.text(piece))}
            said += piece
            choice["finish_reason"] = "stop" if END in piece else None
            events.append({"choices": [choice], "usage": {"completion_tokens": len(said)}})
        return events


def verdict(server, folder, table=THINKS, **spared):
    return proof(server, parsers_from(table, folder, "here"), Spared(**spared))


def drops_what_follows_the_marker(before, piece):
    return {**sound(before, piece), **({"content": ""} if "|" in piece else {})}


def test_a_sound_parser_passes_and_its_messages_are_kept(tmp_path):
    evidence = verdict(Server(), tmp_path)
    assert evidence.status == "passed"
    [kept] = then = json.loads(json.dumps(evidence.kept))
    assert (kept["reasoning"], kept["content"]) == ("let me see", "It is so.")
    assert change(then, then) is None
    assert "differs from the record in its content" in change(then, [{**kept, "content": "No."}])


def test_a_failure_shows_the_least_piece_that_causes_it(tmp_path):
    evidence = verdict(Server(drops_what_follows_the_marker), tmp_path)
    headline, sample, _, whole, stream, _ = evidence.account.splitlines()
    assert evidence.status == "failed"
    assert headline == 'Sample 1 differs in its content when it is streamed with "|I" in one piece.'
    assert sample == 'sample: "let me see|It is so."'
    assert 'content "It is so."' in whole
    assert 'content "t is so."' in stream


@pytest.mark.parametrize("spared", [{"handover": True}, {"longer_than": 1}])
def test_spared_pieces_are_never_sent(tmp_path, spared):
    assert verdict(Server(drops_what_follows_the_marker), tmp_path, **spared).status == "passed"


def test_what_is_spared_on_an_old_release_leaves_other_pieces_whole(tmp_path):
    verdict(server := Server(), tmp_path, end=True, handover=True)
    assert list(map(server.text, server.streams[-1])) == [
        "let me se",
        "e",
        "|",
        "I",
        "t is so.",
        "",
    ]


def test_an_error_in_a_stream_fails(tmp_path):
    def raises(before, piece):
        raise ReplyError("500")

    account = verdict(Server(raises), tmp_path).account
    assert account.startswith("Sample 1 gets an error when it is streamed token by token.")


@pytest.mark.parametrize(
    ("table", "told"),
    [({**THINKS, "samples": ["No."]}, "found no reasoning"), (CALLS, "found no call")],
)
def test_a_parser_that_does_nothing_fails(tmp_path, table, told):
    evidence = verdict(Server(), tmp_path, table)
    assert (evidence.status, told in evidence.account) == ("failed", True)


@pytest.mark.parametrize("length", range(1, 60))
def test_splits_lose_no_token_and_bring_all_neighbours_together(length):
    tokens, chosen = list(range(length)), splits(length)
    assert all([e for piece in pieces(tokens, cuts) for e in piece] == tokens for cuts in chosen)
    assert all(any(cut not in cuts for cuts in chosen) for cut in range(1, length))
    limited = [piece for cuts in splits(length, longest=3) for piece in pieces(tokens, cuts)]
    assert all(1 <= len(piece) <= 3 for piece in limited)


def streamed(*calls):
    deltas = [{"reasoning_content": " a"}, {"content": "\n"}, *({"tool_calls": [e]} for e in calls)]
    return streamed_message([{"choices": [{"delta": each}]} for each in deltas])


def part(name=None, arguments=None, index=0, **more):
    return {"index": index, "function": {"name": name, "arguments": arguments}, **more}


def test_only_what_a_client_would_notice_is_a_difference():
    message = {
        "reasoning": "a",
        "content": None,
        "tool_calls": [part("f", '{"a":1,"b":2}', id="x")],
    }
    whole = whole_message({"choices": [{"message": message}]})
    start, rest = part("f", '{"b": 2, ', id="y"), '"a": 1}'
    assert streamed(start, part(None, rest)) == whole
    assert streamed(start, part("f", rest)) != whole
    assert streamed(start, part(None, rest, index=1)) != whole
    assert streamed(start, part(None, '"a": true}')) != whole
    assert "no JSON" in str(streamed(start))
    assert "without an id" in str(streamed(part("f", "{}")))


@pytest.mark.parametrize(
    "data",
    [
        "ä\nb".encode(),
        "ä\nb\n".encode(),
        codecs.BOM_UTF8 + "ä\r\nb\r\n".encode(),
        "ä\r\nb".encode("utf-16"),
    ],
)
def test_a_samples_file_is_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "a.txt").write_bytes(data)
    [sample] = parsers_from({**THINKS, "samples": [{"file": "a.txt"}]}, tmp_path, "here").samples
    assert sample.text == "ä\nb"


def test_tools_may_be_names_tables_or_files(tmp_path):
    (tmp_path / "t.json").write_text('[{"type": "function", "function": {"name": "c"}}]')
    table = {**CALLS, "tools": ["a", {"name": "b"}, "t.json"], "request": {"seed": 1, "user": "u"}}
    table["samples"] = [{"text": "x", "request": {"seed": 2}}]
    [sample] = parsers_from(table, tmp_path, "here").samples
    assert [each["function"]["name"] for each in sample.request["tools"]] == ["a", "b", "c"]
    assert (sample.request["seed"], sample.request["user"]) == (2, "u")


@pytest.mark.parametrize(
    ("table", "told"),
    [
        ({"samples": ["x"]}, "name a tool-parser"),
        ({**THINKS, "samples": []}, "at least one text"),
        ({**THINKS, "samples": [{}]}, "either a text or a file"),
        ({**THINKS, "samples": [{"file": "none.txt"}]}, "none.txt, which is no file"),
        ({**THINKS, "tool-parser-plugin": "a.py"}, "needs tool-parser"),
        ({**THINKS, "request": {"stream": True}}, "can't have stream"),
        ({**THINKS, "request": {"seed": float("nan")}}, "isn't JSON"),
        ({**THINKS, "tokens": ["a"], "special-tokens": ["a"]}, "listed twice"),
        ({**THINKS, "tokens": ["a"], "tokenizer": "."}, "a real tokenizer"),
        ({**THINKS, "samples": [{"text": "", "prompt-end": "a"}], "tokenizer": "."}, "prompt-end"),
        ({**THINKS, "longest-piece": 0}, "from 1 up"),
        ({**CALLS, "tools": []}, "needs tools"),
        ({**CALLS, "tools": [{"parameters": {}}]}, "has no name"),
    ],
)
def test_bad_settings_are_refused_with_their_cause(tmp_path, table, told):
    with pytest.raises(UsageError, match=told):
        parsers_from(table, tmp_path, "here")


def test_a_record_goes_with_the_samples_and_not_with_the_projects_place(tmp_path):
    def identity(name, text):
        (tmp_path / name).mkdir()
        (tmp_path / name / "p.py").touch()
        table = {**THINKS, "reasoning-parser-plugin": "p.py", "samples": [text]}
        return identity_of(from_table({"parsers": table}, "here", tmp_path / name))

    assert identity("a", "same") == identity("b", "same") != identity("c", "other")
