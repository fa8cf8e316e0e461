# A script as it was written for rkafka, but for its first line.
library(hark)
args <- commandArgs(TRUE)
address <- args[1]
topic <- args[3]

producer <- rkafka.createProducer(args[2])
rkafka.send(producer, topic, "127.0.0.1", "before any consumer")

consumer <- rkafka.createConsumer(address, topic)
rkafka.send(producer, topic, "127.0.0.1", "first")
writeLines(rkafka.read(consumer))
rkafka.closeConsumer(consumer)

consumer <- rkafka.createConsumer(address, topic, "test-consumer-group", "50000", "1000")
rkafka.send(producer, topic, "127.0.0.1", "second")
rkafka.send(producer, topic, "127.0.0.1", "third")
writeLines(rkafka.readPoll(consumer))
rkafka.closeConsumer(consumer)
rkafka.closeProducer(producer)
