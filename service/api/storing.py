"""The routes that need a database. A server of files never imports them."""

from service.api import category_routes, corpus_routes, document_routes, report_routes, train_routes

ROUTERS = (
    train_routes.router,
    category_routes.router,
    document_routes.router,
    report_routes.router,
    corpus_routes.router,
)
