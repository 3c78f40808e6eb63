"""Request and response bodies, as the OpenAPI document shows them."""
