"""A table as the ranked items of the user's own model."""

import re
from dataclasses import replace
from itertools import zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.domain import InputError, Interactions
from evalcore.domain.ids import as_ids
from evalcore.domain.visits import VISIT_NAME
from evalcore.readers import names
from evalcore.readers.cells import as_text, codes_of, flaw, is_missing, mask, matches, parse_ids
from evalcore.readers.columns import is_list
from evalcore.readers.lists import PRINTED, as_lists, side_by_side, spread
from evalcore.readers.options import NO_COLUMN, ROLES, Question, ReadOptions, Remarks, choose_part, quoted
from evalcore.readers.roles import Roles
from evalcore.readers.table import INDEX, RawTable

_RANK = r"(item|rec)?(rank|ranking|rnk|position|pos|place)"
_SCORE = r"\w*(score|probability|similarity)s?|prob|pred|prediction|rating|relevance|logit"
_DISTANCE = r"\w*distances?|dist"
_ITEMS = (
    r"\w*(item|product)(id)?s?|values|list|ranked\w*|rankings?|pred(iction)?s?|rec(s|ommend\w+)|top[k\d]*"
)
_OTHER = {"rank": "score", "score": "rank"}


def build_rankings(table: RawTable, options: ReadOptions, remarks: Remarks) -> Interactions:
    """Each user's items, best first, as a log with no times. A rating is the item's place; equal places tie."""
    if len(table.columns) < 2:
        raise InputError("It needs a column of users and one of items. Check the file's delimiter.")
    remarks.drop_or_ask(table.flaws, options)
    if not table.has_header and len(table.columns) == 6 and table.values_of("2", 1) in (["Q0"], ["0"]):
        trec = ("query", "Q0", "item", "rank", "score", "run")
        table = RawTable(dict(zip(trec, table.columns.values(), strict=True)))
    # One command's answers are about several files, so those that name a column of another are passed over.
    given = {role: options.column("log", role) for role in ("user", "item") if table.has_header}
    answers = {role: options.columns.get(f"rankings.{role}", given.get(role)) for role in ROLES["rankings"]}
    columns = {role: name for role, name in answers.items() if name and name in (*table.columns, NO_COLUMN)}
    roles = Roles(table, "rankings", replace(options, columns=columns), remarks)
    _find_user_and_item(roles)
    _keep_one_model(roles, options)
    _one_item_a_row(roles)
    # The downloaded cases have an apostrophe before an id that could pass for a formula.
    users, items = (
        pc.replace_substring_regex(parse_ids(column, f"{role} ids", remarks), r"^'([-=+@])", r"\1")
        for role, column in ((role, roles.table.columns[roles.found[role]]) for role in ("user", "item"))
    )
    # Short lists are filled up with nothing, or with an id that no item has.
    is_filler = matches(items, r"(?i)^(?:-1|0|[\[<]pad[\]>])$")
    is_filler &= ~mask(pc.is_in(items, pa.array(["0"]) if roles.known is None else roles.known))
    keep = ~(mask(items.is_null()) | is_filler)
    if is_filler.any():
        remarks.note(f"Left out {is_filler.sum():,} places filled with {quoted(items[is_filler.argmax()])}.")
    order = _order(roles, keep)
    roles.show()
    no_user, no_order = keep & mask(users.is_null()), keep & np.isnan(order)
    flaws = flaw(no_user, "rows have no user", items) + flaw(no_order, "rows have no rank or score", users)
    remarks.drop_or_ask(flaws, options)
    if not (keep := keep & ~no_user & ~no_order).any():
        raise InputError("It lists no items. Check that the export finished.")
    rows = pd.DataFrame({"user": as_ids(users), "item": as_ids(items), "order": order})[keep]
    rows["place"] = rows.groupby("user", sort=False)["order"].rank(method="dense")
    rows = rows.sort_values(["place", "item"])
    return Interactions.from_events(rows["user"], rows["item"], ratings=rows["place"])


def require_best_first(
    lists: Interactions, answers: pd.DataFrame, read: Remarks, options: ReadOptions
) -> None:
    """Ask about lists whose reciprocal ranks of the ``answers``, a user and an item each, are far better reversed."""
    role = "score" if "score" in read.columns else "rank"
    key, column = f"rankings.{_OTHER[role]}", read.columns.get(role)
    rows = pd.DataFrame({"user": lists.user_ids[lists.users], "item": lists.item_ids[lists.items]})
    places = pd.Series(lists.ratings).groupby(lists.users)
    hits = rows.assign(given=1 / places.rank(), turned=1 / places.rank(ascending=False)).merge(answers)
    gains = hits["turned"] - hits["given"]
    is_far_better = gains.sum() > max(hits["given"].sum() / 2, 3 * np.linalg.norm(gains))
    if is_far_better and options.columns.get(key) != NO_COLUMN:
        given, turned = (hits[each].sum() / len(answers) for each in ("given", "turned"))
        text = f"Its lists score far better reversed (a reciprocal rank of {turned:.3f} against {given:.3f})."
        text += f" Is {quoted(column)} a {_OTHER[role]}, and no {role}?" if column else " Put the best first."
        remedy = f"Reverse them with --column {key}={column}" if column else "Export them again"
        hint = f"{remedy}, or keep their order with --column {key}=none."
        raise Question(text, hint, key, [column, NO_COLUMN] if column else [NO_COLUMN])


def with_short_lists(table: RawTable) -> RawTable:
    """With a column for each place, a row of another length is a list of another length, and no flaw."""
    is_too_long = table.has_header and any(len(row) > len(table.columns) for row in table.ragged)
    if not table.ragged or is_too_long or len(_place_columns(list(table.columns))) < 2:
        return table
    rows = [*zip(*(column.to_pylist() for column in table.columns.values()), strict=True), *table.ragged]
    columns = [pa.array(cells, pa.large_string()) for cells in zip_longest(*rows)]
    headings = list(table.columns) if table.has_header else range(1, len(columns) + 1)
    return replace(table, columns=dict(zip(map(str, headings), columns, strict=False)), flaws=())


def _find_user_and_item(roles: Roles) -> None:
    """A column for each place becomes one column of lists."""
    table = roles.table
    # Lists for tested visits go by the visit's name, which holds the user's.
    visits = [name for name in roles.free if matches(as_text(table.sample(name)), VISIT_NAME).mean() > 0.5]
    if visits:
        roles.found["user"] = visits[0]
    roles.by_name("user", "user", "query", "key")
    roles.choose("user", roles.free[:1])
    rest = [name for name in roles.free if name != INDEX]
    if roles.is_open("item") and len(places := _place_columns(rest)) > 1:
        if any(table.has_fractions(name) for name in places):
            raise roles.question("item", "Its columns hold fractions where items should be.")
        cells = [parse_ids(table.columns[name], "item ids", Remarks()) for name in places]
        lists = side_by_side([pc.if_else(is_missing(each), None, each) for each in cells])
        others = {name: column for name, column in table.columns.items() if name not in places}
        roles.found["item"] = name = f"{places[0]}..{places[-1]}"
        roles.table = replace(table, columns={**others, name: lists})
    able = [name for name in rest if not table.has_fractions(name) and not table.is_empty(name)]
    roles.by_name("item", "item", "document")
    roles.choose("item", able, roles.named(_ITEMS).__contains__, lambda name: roles.joined_share(name) > 0.5)
    roles.require("item")


def _place_columns(columns: list[str]) -> list[str]:
    """Those named like ``item_1``, ``item_2`` or ``1``, ``2``, in the order of their numbers."""
    families: dict[str, dict[int, str]] = {}
    for name in () if names.best(columns, "item") else columns:
        parts = re.fullmatch(r"(\D*)(\d+)(?:st|nd|rd|th)?(\D*)", names.plain(name))
        if parts and not re.search("score|prob|sim|dist", stem := parts[1] + parts[3]):
            families.setdefault(stem, {})[int(parts[2])] = name
    family = max(families.values(), key=len, default={})
    return [family[number] for number in sorted(family)]


def _keep_one_model(roles: Roles, options: ReadOptions) -> None:
    """A column tells lists apart if, but for it, a user's rows, ranks or items would repeat."""
    table, user, item = roles.table, roles.found["user"], roles.found["item"]
    is_listed = is_list(table.columns[item].type) or matches(as_text(table.sample(item)), PRINTED).all()
    key = [user] if is_listed else [user, *(ranks := roles.named(_RANK)[:1]), *([] if ranks else [item])]
    named = roles.named(r"(model|method|algo|algorithm|candidate|system|variant|run|seed)(name|id)?")
    numbers = roles.named(f"{_RANK}|{_SCORE}|{_DISTANCE}")

    def divides(name: str) -> bool:
        if table.n_distinct(*key) < len(table):
            return name in named or table.n_distinct(*key, name) == len(table)
        return name in named and item in key and table.n_distinct(user, name) > table.n_distinct(user)

    few = [name for name in roles.free if name not in (INDEX, *numbers) and table.values_of(name, 20)[1:]]
    roles.choose("candidate", filter(divides, few))
    if name := roles.found.get("candidate"):
        models = as_text(table.columns[name]).fill_null("")
        model = choose_part(pc.unique(models).to_pylist(), f"models in {quoted(name)}", options)
        rows = pc.equal(models, model)
        roles.table = replace(table, columns={key: each.filter(rows) for key, each in table.columns.items()})


def _one_item_a_row(roles: Roles) -> None:
    table, item = roles.table, roles.found["item"]
    is_once_a_user = table.n_distinct(roles.found["user"]) == len(table)
    is_written = is_once_a_user or matches(as_text(table.sample(item)), PRINTED).all()
    items = as_lists(table.columns[item]) if is_written else table.columns[item]
    if not is_list(items.type):
        if is_once_a_user and any((table.numbers_of(name) > 1).any() for name in roles.named(_RANK)):
            raise InputError("It has one item a user. Give whole lists, not the rank of the answer.")
        return
    if not is_once_a_user:
        raise roles.question("item", "It has several rows for a user, and each seems to be a whole list.")
    numbers = {name: as_lists(table.columns[name]) for name in roles.named(f"{_SCORE}|{_DISTANCE}")}
    kept = {name: table.columns[name] for name in roles.found.values()}
    roles.table = replace(table, columns=spread({**kept, **numbers, item: items}, item))


def _order(roles: Roles, keep: NDArray[np.bool_]) -> NDArray[np.float64]:
    """For each row, a number that is lower for a user's better items."""
    table, user = roles.table, roles.found["user"]
    users = codes_of(table.columns[user])
    rows = np.flatnonzero(keep)[np.argsort(users[keep], kind="stable")]
    patterns = (_RANK, "rank"), (_SCORE, "score"), (_DISTANCE, "rank")
    role_of = {name: role for pattern, role in patterns for name in roles.named(pattern)}
    keys = {name: table.numbers_of(name) * (1 if role == "rank" else -1) for name, role in role_of.items()}

    def ways(name: str, along: NDArray[np.intp] = rows) -> set[float]:
        """Whether it makes each next item of a list worse (1), better (-1) or both."""
        return set(np.unique(np.sign(np.diff(keys[name][along])[np.diff(users[along]) == 0]))) & {1, -1}

    def agree(name: str, other: str) -> bool:
        return -1 not in ways(other, rows[np.lexsort((keys[other][rows], keys[name][rows], users[rows]))])

    named = [name for name in role_of if roles.is_open(role_of[name])]
    # The column that the rows are sorted by beats the others, and a rank yields to no other unasked.
    ranks = [name for name in named if name in roles.named(_RANK) and ways(name)]
    is_sorted = [name for name in named if ways(name) == {1}]
    fitting = [name for name in ranks if name in is_sorted] or ranks + is_sorted or list(filter(ways, named))
    if (fitting := fitting or named[:1]) and not _OTHER.keys() & roles.found.keys():
        first, role = fitting[0], role_of[fitting[0]]
        rivals = (name for name in fitting if role_of[name] != role and not agree(first, name))
        roles.ask_about(_OTHER[role], rivals, f"orders the lists otherwise than {quoted(first)} does")
        if ways(first) == {-1} and first in roles.named(_DISTANCE):
            roles.ask_about("score", [first], "falls along each list, as a score does and no distance")
        roles.choose(role, (name for name in fitting if role_of[name] == role), same=agree)
    if name := roles.found.get("rank") or roles.found.get("score"):
        return table.numbers_of(name) * (1 if "rank" in roles.found else -1)
    numeric = [name for name in roles.free if name != INDEX and table.is_numeric(name)]
    unclear = [name for name in numeric if table.n_distinct(user, name) > table.n_distinct(user)]
    roles.ask_about("score", unclear, "may order each list, highest first")
    roles.ask_about("rank", unclear, "may order each list, lowest first")
    roles.remarks.note("Each list is in the order of the file, best first.")
    return np.arange(len(table), dtype=np.float64)
