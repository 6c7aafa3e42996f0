import vllm.utils
from vllm.utils import kept

try:
    from vllm.utils import old as function
    HAS_OLD = True
except ImportError:
    import vllm.handler
    from vllm.utils import new as function
    HAS_OLD = False
else:
    import vllm.try_else
finally:
    import vllm.finally_body
function(1)
if HAS_OLD: import vllm.gone

try: import vllm.other_error
except KeyError: import vllm.first_handler
except OSError as kept: kept(1, 2, 3)

def only_raises():
    try: import vllm.raised_again
    except ImportError as error: raise RuntimeError from error

def only_finally():
    try: return
    finally: import vllm.finally_after_return
    import vllm.unreachable

def by_kind():
    try: vllm.utils.kept()
    except ImportError: pass
    try: vllm.utils.never
    except TypeError: pass
    try: vllm.utils.old = None
    except Exception: pass

def defined_inside():
    try:
        def later():
            import vllm.called_later
    except ImportError: pass

# No finding:
def fallbacks():
    try: import vllm.gone
    except ModuleNotFoundError: pass
    try: import vllm.gone
    except (KeyError, ImportError): pass
    try: import vllm.gone
    except: pass
    try: import vllm.gone
    except BaseException: pass

def fallbacks_without_imports():
    try: vllm.utils.never
    except AttributeError: vllm.utils.for_some_releases
    try: vllm.utils.kept()
    except TypeError: pass
