# The service with one model baked in. The build's context is a folder that holds model.safetensors.
FROM lda-service
COPY --chown=10001 model.safetensors /models/default.safetensors
ENV LDA_MODEL_FILES=/models/default.safetensors
