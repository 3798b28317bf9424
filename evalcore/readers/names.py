"""What people call their columns and kinds of event. Within a role, an earlier name beats a later one."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache


def _with_ids(nouns: str) -> list[str]:
    endings = ("id", "", "ids", "code", "no", "number", "key", "idx")
    return [noun + ending for noun in nouns.split() for ending in endings]


_words = str.split
_ITEMS = "item product sku asin article stock movie book track song game business listing"
_PEOPLE = "user customer household visitor reviewer client member shopper buyer account"
_STAFF = "vendor|seller|supplier|merchant|staff|employee|sales|agent|store|edby"
_VISITS = "basket session visit order invoice transaction cart receipt"


def _within(nouns: str) -> str:
    """Longer names that end in one of these, such as ``user_pseudo_id`` or ``line_item_product_id``."""
    return rf"(?:{nouns.replace(' ', '|')})(?:pseudo|unique|hashed)?(?:id|uuid|hash|key|code|email)$"


LIKE = {
    "item": rf"{_within(_ITEMS + ' variant content video')}|(?:sku|asin)$",
    "person": rf"^(?!.*(?:{_STAFF})).*{_within(_PEOPLE + ' anonymous distinct device cookie')}|^(?:billing)?email$",
    "visit": rf"{_within(_VISITS)}|session$",
}

# The words by which files' names tell a model's tables apart.
TABLE_MARK = re.compile(
    r"(?<![a-z])(?:(quer(?:y|ies))|(users?)|items?|products?|docs?|documents|corpus)(?![a-z])"
)

NAMES: dict[str, list[str]] = {
    "item": [*_with_ids(_ITEMS), "iid", "parentasin", "isbn", "upc", "ean", "gtin"],
    "key": _words("customid id ids key keys word words token vocab node nodeid entid"),
    "person": [*_with_ids(_PEOPLE), "uid"],
    "visit": _with_ids(_VISITS),
    "time": _words(
        "timestamp datetime eventtime eventtimestamp transactiontimestamp unixreviewtime unixtime ts "
        "createdat invoicedate orderdate eventdate purchasedate transactiondate date tdat time day"
    ),
    "rating": _words("rating overall stars score averagerating avgrating"),
    "price": _words("price unitprice salesvalue amount"),
    "label": _words(
        "label labels category productcategory categories categoryname maincategory class genre genres "
        "department producttype type target cluster"
    ),
    "title": _words("title name productname itemname producttitle itemtitle movietitle prodname"),
    "brand": _words("brand brandname manufacturer"),
    "description": _words("description productdescription desc detaildesc text"),
    "vector": _words(
        "embedding embeddings vector vectors values emb vec features itemembedding itememb itemvector factors"
    ),
    "query": _words("queryid qid topicid query searchquery searchterm searchterms querytext question"),
    "document": _words("corpusid docid documentid docno doc document passageid pid productuid clickeditem"),
    "grade": _words("grade relevance rel judgement judgment gain score label rating"),
    "text": _words("text querytext"),
    "run": _words("run runid seed runno replicate"),
    "candidate": _words("candidate model modelname method"),
    "other": _words("index count frequency freq popularity quantity qty year norm weight split fold"),
}
NAMES["user"] = NAMES["person"] + NAMES["visit"]
_KNOWN = {name for names in NAMES.values() for name in names}
# What shops call the same step, so that --events purchase finds "transaction". The first that fits decides.
_STEPS = {
    "undone": "^(?!partial|no|.*returning).*(?:remov(?!er)|delet|return|refund|cancel|void|failed|dislike|declined"
    "|rejected|chargeback|thumbsdown)|^un(?:like|fav|click|wish|sav|follow)|impression|^expos|^shown$|^skip"
    "|^(?:no|not|non)(?:click|interested)|view(?:item|product)?(?:list|promotion)|(?<!wish)(?:list|promotion)view",
    "view": "^(?!.*(?:cart|basket)).*(?<!re)view|^pv$|^pdp|^detail",
    "cart": "^(?!.*view).*(?:cart|basket|tobag)",
    "purchase": "purchas|^buy|bought|transaction|^(?:placed?)?order(?:s|ed|completed|placed)?$|^sales?$|^sold$",
    "click": "click",
    "other": "^fav|wish|^(?:like|play|watch|share|search|rate)d?$|checkout",
}


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name without case, spacing, punctuation, a RecBole type or a unit in brackets."""
    name = re.sub(r":(token|float)(_seq)?$|(?<=\w) ?[(\[][^()\[\]]*[)\]]$", "", name.strip()[:200])
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def ranked(columns: Iterable[str], *roles: str) -> list[str]:
    """The columns that have a name of these roles, the earliest name first."""
    order = [name for role in roles for name in NAMES[role]]
    return sorted((each for each in columns if plain(each) in order), key=lambda n: order.index(plain(n)))


def best(columns: Iterable[str], *roles: str) -> str | None:
    return next(iter(ranked(columns, *roles)), None)


def second_table(file_name: str) -> str:
    """``queries`` or ``users``, if the last such word of this name says so; otherwise nothing."""
    query, user = [("", ""), *TABLE_MARK.findall(file_name.lower())][-1]
    return "queries" if query else "users" if user else ""


def step(kind: str) -> str | None:
    """The common word for a kind of event, if it has one."""
    return next((common for common, words in _STEPS.items() if re.search(words, plain(kind))), None)


def is_like(name: str, *roles: str) -> bool:
    """Whether this is, or ends like, a name of one of the roles in ``LIKE``."""
    return is_known(name, *roles) or any(re.search(LIKE[role], plain(name)) for role in roles)


def is_known(name: str, *roles: str) -> bool:
    """Whether this names one of these roles or, with none given, any role."""
    return any(plain(name) in NAMES[role] for role in roles) if roles else plain(name) in _KNOWN
