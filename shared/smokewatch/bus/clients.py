"""Opens kafka-python's clients from the settings, and names their failures."""

import logging
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kafka import errors
from kafka.net.compat import KafkaNetClient
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector

from smokewatch.errors import Unavailable, UserError, where
from smokewatch.settings.cluster import KafkaSettings

CONNECT_SECONDS = 8
REQUEST_SECONDS = 10

# No wait cures these. `retriable` cannot tell: a rebalance's errors lack it too, and soon pass.
LASTING = (
    errors.InvalidGroupIdError,
    errors.InvalidRecordError,
    errors.InvalidTopicError,
    errors.KafkaConfigurationError,
    errors.PolicyViolationError,
    errors.UnsupportedCodecError,
    errors.UnsupportedCompressionTypeError,
    errors.UnsupportedForMessageFormatError,
    errors.UnsupportedVersionError,
)

# It logs every failed attempt, several times a second. Callers report an outage once a wait.
logging.getLogger("kafka").setLevel(logging.CRITICAL)


class _Connections(KafkaConnectionManager):  # type: ignore[misc]
    """Remembers why connections failed, which a client reports only as a timeout."""

    def __init__(self, net: Any, failures: list[Exception], **configs: Any) -> None:
        super().__init__(net, **configs)
        self._failures = failures

    def get_connection(self, *args: Any, **options: Any) -> Any:
        connection = super().get_connection(*args, **options)
        if not self.bootstrapped:
            connection.init_future.add_errback(self._failures.append)
        return connection


def open_client(kind: Any, settings: KafkaSettings, *topics: str, **options: Any) -> Any:
    """A connected KafkaProducer, KafkaConsumer or KafkaAdminClient."""
    opened = []
    failures: list[Exception] = []

    def network(**configs: Any) -> Any:
        selector = NetworkSelector(**configs)
        opened.append(KafkaNetClient(selector, _Connections(selector, failures, **configs)))
        return opened[0]

    options |= _security(settings)
    with outages():
        try:
            return kind(
                *topics,
                bootstrap_servers=list(settings.servers),
                client_id="smokewatch",
                bootstrap_timeout_ms=CONNECT_SECONDS * 1000,
                request_timeout_ms=REQUEST_SECONDS * 1000,
                reconnect_backoff_max_ms=2000,
                kafka_client=network,
                **options,
            )
        except Exception as error:
            for client in opened:
                client.close()  # or each attempt would leave a thread and its sockets behind
            # How the constructors refuse a value, a broker's version or a missing codec.
            if isinstance(error, ValueError | TypeError | RuntimeError | ImportError):
                raise UserError(f"Kafka's client cannot start: {error}") from None
            if failures and not isinstance(error, LASTING):
                raise _explained(failures[0]) from None
            raise


def _explained(failure: Exception) -> Exception:
    """kafka-python keeps a connection's cause only as text."""
    if not isinstance(failure, errors.KafkaConnectionError):
        return failure
    if "CERTIFICATE_VERIFY_FAILED" in str(failure):
        return UserError(f"Kafka's certificate is not trusted. Check kafka.tls_ca. {failure}")
    # A broker hangs up on a wrong login or protocol, but also when it stops.
    hint = ""
    if "Handshake failed" in str(failure):
        hint = ". Check kafka.tls and kafka.tls_certificate"
    elif "disconnected" in str(failure):
        hint = ". Check kafka.username, password, sasl_mechanism and tls"
    return Unavailable(f"Kafka is unavailable: {failure}{hint}")


@contextmanager
def outages() -> Iterator[None]:
    """Put this round kafka-python's calls alone: a dying client may raise any kind of error."""
    try:
        yield
    except Unavailable, UserError:
        raise
    except errors.SaslAuthenticationFailedError, errors.UnsupportedSaslMechanismError:
        raise UserError(
            "Kafka refused the login. Check kafka.username, password and sasl_mechanism."
        ) from None
    except errors.AuthorizationError as error:
        raise UserError(
            f"Kafka refused access ({type(error).__name__}). This user must be allowed to "
            "create, describe, read and write the topics and groups under kafka.prefix."
        ) from None
    except errors.InvalidSessionTimeoutError:
        raise UserError("The brokers do not allow this kafka.session_seconds.") from None
    except LASTING as error:
        raise UserError(f"Kafka cannot be used as it is set up: {error}") from None
    except (errors.KafkaError, OSError) as error:
        raise Unavailable(f"Kafka is unavailable: {type(error).__name__}") from error
    except Exception as error:
        raise Unavailable(f"Kafka's client failed: {where(error)}") from error


def tls_context(settings: KafkaSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.tls_ca)
        if settings.tls_ca:
            # Private authorities often declare no key usage, which the strict profile demands.
            # The chain, the dates and the host's name are still checked.
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if settings.tls_certificate:
            # Without a password, OpenSSL would prompt for an encrypted key's.
            context.load_cert_chain(settings.tls_certificate, settings.tls_key, password="")
    except OSError as error:
        raise UserError(
            f"kafka.tls_ca, tls_certificate and tls_key must be unencrypted PEM files: {error}"
        ) from error
    return context


def _security(settings: KafkaSettings) -> dict[str, Any]:
    protocol = "SSL" if settings.tls else "PLAINTEXT"
    return {
        "security_protocol": f"SASL_{protocol}" if settings.sasl_mechanism else protocol,
        "ssl_context": tls_context(settings) if settings.tls else None,
        "sasl_mechanism": settings.sasl_mechanism,
        "sasl_plain_username": settings.username,
        "sasl_plain_password": settings.password and settings.password.get_secret_value(),
    }
