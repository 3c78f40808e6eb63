"""The `lda-service` command, whose server has one more route: POST /empty, which does nothing."""

from fastapi import Response

import service.app
from service.cli import main

create_app = service.app.create_app


def create_app_with_empty_route(*arguments):
    app = create_app(*arguments)

    @app.post("/empty")
    async def empty() -> Response:
        return Response()

    # At the end of the list, most of its time would go into finding it.
    app.routes.insert(0, app.routes.pop())
    return app


if __name__ == "__main__":
    service.app.create_app = create_app_with_empty_route
    main()
