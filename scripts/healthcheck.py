"""The container's health check. It passes if the app or the service answers on its usual port."""

import sys
from http.client import HTTPConnection, HTTPException

ROUTES = {8501: "/_stcore/health", 8600: "/health"}
SECONDS = 10


def answers(port: int, route: str) -> bool:
    connection = HTTPConnection("127.0.0.1", port, timeout=SECONDS)  # urllib would use a proxy
    try:
        connection.request("GET", route)
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()


def is_healthy(routes: dict[int, str]) -> bool:
    return any(answers(port, route) for port, route in routes.items())


if __name__ == "__main__":
    sys.exit(0 if is_healthy(ROUTES) else 1)
