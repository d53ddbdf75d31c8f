"""Download over http and https, within limits of time and size."""

import email.message
import ssl
import time
import urllib.request
from urllib.parse import unquote, urljoin

import urllib3
from urllib3 import exceptions

from textsim.errors import InputError
from textsim.readers import streams
from textsim.readers.document import Claim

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
# Only a busy server is asked again. Its Retry-After is ignored, since that may be hours.
_RETRY = urllib3.Retry(
    total=2,
    connect=0,
    read=0,
    other=0,
    status_forcelist=(429, 502, 503, 504),
    backoff_factor=0.25,
    raise_on_status=False,
    respect_retry_after_header=False,
)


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
            with _connections(address) as connections, _get(connections, address) as response:
                location = response.get_redirect_location()
                if not location:
                    return _receive(response, url, deadline)
            address = urljoin(address, location)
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


def _get(connections: urllib3.PoolManager, address: str) -> urllib3.BaseHTTPResponse:
    return connections.request(
        "GET",
        address,
        headers=_HEADERS,
        timeout=SILENCE_SECONDS,
        retries=_RETRY,
        redirect=False,
        preload_content=False,
    )


def _receive(response: urllib3.BaseHTTPResponse, url: str, deadline: float) -> tuple[bytes, Claim]:
    if not 200 <= response.status < 300:
        raise InputError(url, f"HTTP {response.status} {response.reason or ''}".strip())
    if (response.length_remaining or 0) > MAX_DOWNLOAD_BYTES:
        raise streams.too_large(url, MAX_DOWNLOAD_BYTES)

    # urllib3 does not notice when gzip data stops short.
    gzipped = response.headers.get("Content-Encoding", "").lower() == "gzip"

    def read(size: int) -> bytes:
        if time.monotonic() > deadline:
            raise InputError(url, f"timed out (not complete after {TOTAL_SECONDS:g} s)")
        return response.read1(size, decode_content=not gzipped)

    data = streams.read_stream(read, url, MAX_DOWNLOAD_BYTES)
    if gzipped:
        data = streams.gunzip(data, url, MAX_DOWNLOAD_BYTES)
    header = email.message.Message()
    header["Content-Type"] = response.headers.get("Content-Type", "application/octet-stream")
    return data, Claim(_FORMAT_OF_TYPE.get(header.get_content_type()), header.get_content_charset())


def _describe(error: BaseException) -> str:
    if isinstance(error, exceptions.MaxRetryError) and error.reason:
        return _describe(error.reason)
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
    if isinstance(error, exceptions.DecodeError):
        return "the download's compression is damaged"
    if isinstance(error, ValueError):
        return f"not a valid URL ({error})"
    return str(error)
