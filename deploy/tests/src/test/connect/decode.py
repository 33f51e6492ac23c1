"""Prints, as JSON lines, each topic's records as Confluent's own client and Avro deserializer read them.

usage: decode.py CLIENT_PROPERTIES REGISTRY_URL TOPIC...
"""
import json
import sys

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.serialization import MessageField, SerializationContext

properties, registry_url, *topics = sys.argv[1:]
with open(properties) as lines:
    settings = dict(line.strip().split("=", 1) for line in lines if "=" in line and not line.startswith("#"))
decode = AvroDeserializer(SchemaRegistryClient({"url": registry_url}))
consumer = Consumer({**settings, "group.id": "decode", "enable.partition.eof": True})
unread = {(topic, number) for topic in topics for number in consumer.list_topics(topic).topics[topic].partitions}
consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for topic, number in unread])
while unread:
    message = consumer.poll()
    if message.error() is None:
        value = decode(message.value(), SerializationContext(message.topic(), MessageField.VALUE))
        print(json.dumps({"topic": message.topic(), "key": message.key().decode(), "value": value}))
    elif message.error().code() == KafkaError._PARTITION_EOF:
        unread.discard((message.topic(), message.partition()))
    else:
        sys.exit(str(message.error()))
consumer.close()
