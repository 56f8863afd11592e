"""Findings kept by content, so that only what an edit touched is checked again."""

from proofs_check.cache.findings import FindingCache, user_cache

__all__ = ["FindingCache", "user_cache"]
