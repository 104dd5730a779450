from trials import trial

__all__ = ["trial"]
