"""The API. Names travel only in bodies, which no proxy or server logs. The docstrings go into OpenAPI."""

from multibio.pipeline.service.routes import enrolment, gallery, people, recognition, samples, service, tokens

ROUTES = [
    route
    for subject in (enrolment, recognition, samples, people, gallery, tokens, service)
    for route in subject.routes
]
