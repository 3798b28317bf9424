"""How far runs and versions of item vectors differ, and whether that matters.

A call goes from ``command`` or ``verbs`` to ``workflow``, which asks ``plan`` for ``jobs`` on the numerics in
``drift``. The three results are in ``runs``, ``ship`` and ``explore``; ``inspect`` joins the last to the health
check in ``pairs``.
"""
