"""Reads one Run and writes one Event with Confluent's own client, given what `weir client-config` printed."""
import json
import sys

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

with open(sys.argv[1], encoding="utf-8") as lines:
    settings = dict(line.strip().split("=", 1) for line in lines if not line.startswith("#"))
registry = SchemaRegistryClient({"url": sys.argv[2]})

consumer = Consumer({**settings, "group.id": "python"})
consumer.assign([TopicPartition("weir.jobs", partition, 0) for partition in range(4)])
message = consumer.poll(200)
run = AvroDeserializer(registry)(message.value(), SerializationContext("weir.jobs", MessageField.VALUE))
consumer.close()

schema = registry.get_latest_version("weir.events-value").schema
event = {"cluster": "python", "job_id": 9, "stamp": 5, "body": ("weir.schemas.avro.QueueEntry", {"submit_time": 1, "reason": "Priorité"})}
del settings["isolation.level"]
producer = Producer(settings)
value = AvroSerializer(registry, schema.schema_str)(event, SerializationContext("weir.events", MessageField.VALUE))
producer.produce("weir.events", value, "python/9")
producer.flush(200)

print(json.dumps({"job_name": run["job_name"], "subjects": registry.get_subjects()}))
