FROM python:3.11-slim

WORKDIR /source
COPY .ci/install-ocr .
RUN ./install-ocr /usr/local
COPY requirements.txt .
RUN pip install --no-cache-dir --requirement requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && useradd --create-home kiidweb \
    && install --directory --owner kiidweb /data

USER kiidweb
WORKDIR /data
ENV KIIDWEB_DATA=/data HF_HOME=/data/pretrained
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["kiidweb"]
CMD ["serve", "--host", "0.0.0.0"]
