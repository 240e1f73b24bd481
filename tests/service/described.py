"""Holds a service's real answers to what its own /openapi.json says of them."""

from functools import cache

from jsonschema import Draft202012Validator


@cache
def description(service):
    return service.get("/openapi.json").json


def described(service, method, path, **given):
    reply = getattr(service, method)(path, **given)
    response = description(service)["paths"][path][method]["responses"][str(reply.status)]
    Draft202012Validator(response["content"]["application/json"]["schema"]).validate(reply.json)
    return reply
