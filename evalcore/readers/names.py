"""What people call their columns. Within a role, an earlier name beats a later one."""

import re
import unicodedata
from functools import lru_cache


def _with_ids(nouns: str) -> list[str]:
    endings = ("id", "", "ids", "code", "no", "number", "key", "idx")
    return [noun + ending for noun in nouns.split() for ending in endings]


_words = str.split
_ITEMS = _with_ids(
    "item product sku asin parentasin article stock movie book track song game business listing"
)
_BASKETS = _with_ids("basket session visit order invoice transaction cart receipt")
_USERS = [*_with_ids("user customer household visitor reviewer client member shopper buyer account"), "uid"]

NAMES: dict[str, list[str]] = {
    "item": [*_ITEMS, "iid", "isbn", "upc", "ean", "gtin"],
    "key": _words("customid id ids key keys word words token vocab node nodeid entid"),
    "user": _USERS + _BASKETS,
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
    "run": _words("run runid seed runno replicate"),
    "candidate": _words("candidate model modelname method"),
    "other": _words("index count frequency freq popularity quantity qty year norm weight split fold"),
}
_KNOWN = {name for names in NAMES.values() for name in names}


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A name without case, spacing, punctuation, a RecBole type or a unit in brackets."""
    name = re.sub(r":(token|float)(_seq)?$|(?<=\w) ?[(\[][^()\[\]]*[)\]]$", "", name.strip()[:200])
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def is_known(name: str, *roles: str) -> bool:
    """Whether this names one of these roles or, with none given, any role."""
    return any(plain(name) in NAMES[role] for role in roles) if roles else plain(name) in _KNOWN
