"""Download over http and https, within limits of time and size."""

import email.message
import re
import ssl
import time
import urllib.request
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from urllib.parse import unquote, urljoin

import urllib3
from urllib3 import exceptions

from textsim.errors import InputError
from textsim.readers import streams
from textsim.readers.document import Claim
from textsim.readers.http_response import LimitedResponse, PastDeadline, PastSize

MAX_DOWNLOAD_BYTES = 512 * 2**20
MAX_REDIRECTS = 10
SILENCE_SECONDS = 30.0
TOTAL_SECONDS = 600.0

_HEADERS = urllib3.make_headers(accept_encoding="gzip", user_agent="textsim")
_FORMAT_OF_TYPE = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "text/plain": "text",
    "text/markdown": "text",
}
_HEADER_BYTES = 2**20
# Only a busy server is asked again. Its Retry-After is ignored, since that may be hours.
_BUSY = (429, 502, 503, 504)
_PAUSES = (0.0, 0.25, 0.5)  # seconds before each attempt


def download(url: str) -> tuple[bytes, Claim]:
    """Fetch a URL, following redirects. Any failure is an `InputError`."""
    if not isinstance(url, str):
        raise TypeError(f"a URL must be a string, not {type(url).__name__}")
    deadline = time.monotonic() + TOTAL_SECONDS
    address = url
    try:
        # Redirects are followed here, so that each hop has its scheme checked and its own proxy.
        for _ in range(MAX_REDIRECTS + 1):
            if not address.lower().startswith(("http://", "https://")):
                detour = "" if address is url else f"redirects to {address}, but "
                raise InputError(url, f"{detour}only http:// and https:// URLs are read")
            with _get(address, _login(url, address), deadline) as response:
                location = response.get_redirect_location()
                if not location:
                    return _receive(response, url)
            # http.client decodes a header as Latin-1, whatever its bytes stand for.
            address = urljoin(address, re.sub("[\x80-\xff]", lambda byte: f"%{ord(byte[0]):X}", location))
    except PastDeadline:
        raise InputError(url, f"timed out (not complete after {TOTAL_SECONDS:g} s)") from None
    except PastSize:
        raise streams.too_large(url, MAX_DOWNLOAD_BYTES) from None
    except InputError:
        raise
    except (exceptions.HTTPError, OSError, ValueError) as error:
        raise InputError(url, _describe(error)) from error
    raise InputError(url, f"redirect loop (more than {MAX_REDIRECTS} redirects)")


def _connections(address: str) -> urllib3.PoolManager:
    """Honour the proxy variables, which urllib3 ignores."""
    target = urllib3.util.parse_url(address)
    proxy = urllib.request.getproxies().get(target.scheme or "")
    if not proxy or urllib.request.proxy_bypass(target.netloc or ""):
        return urllib3.PoolManager()
    via = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
    login = urllib3.make_headers(proxy_basic_auth=via.auth and unquote(via.auth))
    return urllib3.ProxyManager(via.url, proxy_headers=login)


def _login(url: str, address: str) -> dict[str, str]:
    """The header for a URL's user:password@, which a redirect takes along only within the same origin."""
    first, target = map(urllib3.util.parse_url, (url, address))
    same_origin = (first.scheme, first.host, first.port) == (target.scheme, target.host, target.port)
    login = target.auth or (first.auth if same_origin else None)
    if not login:
        return {}
    user, _, password = login.partition(":")
    return urllib3.make_headers(basic_auth=unquote(f"{user}:{password}", "latin-1"))  # byte for byte


@contextmanager
def _get(address: str, login: dict[str, str], deadline: float) -> Iterator[urllib3.BaseHTTPResponse]:
    """Ask until the server is not busy. urllib3's own retries would read each refusal to its end."""
    limited = partial(LimitedResponse, deadline=deadline, max_bytes=MAX_DOWNLOAD_BYTES + _HEADER_BYTES)
    for pause in _PAUSES:
        time.sleep(pause)
        with _connections(address) as connections:
            pool = connections.connection_from_url(address)
            pool.ConnectionCls = type(
                "LimitedConnection", (pool.ConnectionCls,), {"response_class": staticmethod(limited)}
            )
            with connections.request(
                "GET",
                address,
                headers=_HEADERS | login,
                timeout=SILENCE_SECONDS,
                retries=False,
                redirect=False,
                preload_content=False,
                decode_content=False,
            ) as response:
                if response.status not in _BUSY or pause == _PAUSES[-1]:
                    yield response
                    return


def _receive(response: urllib3.BaseHTTPResponse, url: str) -> tuple[bytes, Claim]:
    if response.status not in (200, 203, 206):
        raise InputError(url, f"HTTP {response.status} {response.reason or ''}".strip())
    if (response.length_remaining or 0) > MAX_DOWNLOAD_BYTES:
        raise PastSize
    data = streams.read_stream(response.read1, url, MAX_DOWNLOAD_BYTES)
    whole = f"bytes 0-{len(data) - 1}/{len(data)}"
    if response.status == 206 and response.headers.get("Content-Range") != whole:
        raise InputError(url, "the server sent only a part (HTTP 206)")
    for coding in reversed(response.headers.get("Content-Encoding", "").lower().split(",")):
        data = _decompress(data, coding.strip(), url)
    header = email.message.Message()
    header["Content-Type"] = (response.headers.getlist("Content-Type") or ["application/octet-stream"])[-1]
    return data, Claim(_FORMAT_OF_TYPE.get(header.get_content_type()), header.get_content_charset())


def _decompress(data: bytes, coding: str, url: str) -> bytes:
    """urllib3 does not notice when compressed data stops short. As in a browser, nonsense is ignored."""
    if coding in ("gzip", "x-gzip"):
        return streams.gunzip(data, url, MAX_DOWNLOAD_BYTES)
    if coding in ("br", "zstd", "compress"):
        raise InputError(url, f"the server sent {coding} compression, which was not asked for")
    if coding != "deflate":
        return data
    for window in (zlib.MAX_WBITS, -zlib.MAX_WBITS):  # some servers leave out zlib's header
        inflater = zlib.decompressobj(window)
        with suppress(zlib.error):
            content = inflater.decompress(data, MAX_DOWNLOAD_BYTES + 1)
            if len(content) > MAX_DOWNLOAD_BYTES:
                raise PastSize
            if inflater.eof:
                return content
    raise InputError(url, "the download's compression is damaged, or cut off")


def _describe(error: BaseException) -> str:
    if isinstance(error, exceptions.ProxyError):
        return f"proxy failed: {_describe(error.original_error)}"
    if isinstance(error, exceptions.NameResolutionError):
        return "host not found"
    if isinstance(error, exceptions.NewConnectionError):
        return f"cannot connect ({getattr(error.__cause__, 'strerror', error)})"
    if isinstance(error, exceptions.TimeoutError | TimeoutError):
        return f"timed out (no answer for {SILENCE_SECONDS:g} s)"
    if isinstance(error, exceptions.SSLError | ssl.SSLError):
        return f"secure connection failed ({error})"
    if isinstance(error, exceptions.ProtocolError):
        return "the download was cut off"
    if isinstance(error, ValueError):
        return f"not a valid URL ({error})"
    return str(error)
