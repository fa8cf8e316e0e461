# The functions of the rkafka package, with its names and arguments.

# rkafka writes an argument that is not set as "NULL".
is_unset <- function(x) is.null(x) || identical(x, "NULL")

or_default <- function(x, default) if (is_unset(x)) default else x

choice <- function(x, name, default, meanings) {
  text <- tolower(as_text(or_default(x, default), name))
  known <- match(text, tolower(names(meanings)))
  if (is.na(known)) fail("`", name, "` must be one of ", toString(names(meanings)))
  meanings[[known]]
}

whole_text <- function(x, name, default, ...) as_texts(as_whole(or_default(x, default), name, ...))

rkafka.createConsumer <- function(zookeeperConnect, topicName, groupId = "test-consumer-group",
                                  zookeeperConnectionTimeoutMs = "100000", consumerTimeoutMs = "10000",
                                  autoCommitEnable = "NULL", autoCommitInterval = "NULL",
                                  autoOffsetReset = "NULL") {
  patience <- whole_text(zookeeperConnectionTimeoutMs, "zookeeperConnectionTimeoutMs", 1e5, least = 1)
  silence <- as_whole(or_default(consumerTimeoutMs, 1e4), "consumerTimeoutMs", least = -1)
  interval <- as_whole(or_default(autoCommitInterval, 6e4), "autoCommitInterval")
  reset <- as_text(or_default(autoOffsetReset, "largest"), "autoOffsetReset")
  reset <- switch(tolower(reset), smallest = "earliest", largest = "latest", "none")
  address <- as_text(zookeeperConnect, "zookeeperConnect")
  if (!nzchar(trimws(address))) fail("`zookeeperConnect` is empty")
  open_handle("rkafka consumer", "consumer", list(
    topic = as_text(topicName, "topicName"),
    group = as_text(or_default(groupId, "test-consumer-group"), "groupId"),
    property = as_properties(list(
      zookeeper.connect = address, zookeeper.connection.timeout.ms = patience, auto.offset.reset = reset
    )),
    either = "true", patience = patience,
    timeout = as_texts(if (silence < 0) 0 else max(silence, 1)), interval = as_texts(max(interval, 1)),
    commit = choice(autoCommitEnable, "autoCommitEnable", "true", c(true = "true", false = "false"))
  ))
}

rkafka.read <- function(ConsumerObj) read_value(check_handle(ConsumerObj, "rkafka consumer"))

rkafka.readPoll <- function(ConsumerObj) call_child(check_handle(ConsumerObj, "rkafka consumer"), "drain")

rkafka.closeConsumer <- function(ConsumerObj) {
  close_handle(ConsumerObj, "rkafka consumer", list(last = "true"))
}

rkafka.createProducer <- function(metadataBrokerList, producerType = "sync", compressionCodec = "none",
                                  serializerClass = "kafka.serializer.StringEncoder",
                                  partitionerClass = "NULL", compressedTopics = "NULL",
                                  queueBufferingMaxTime = "NULL", queueBufferingMaxMessages = "NULL",
                                  queueEnqueueTimeoutTime = "NULL", batchNumMessages = "NULL") {
  # Other classes are Java code. Both of these store a string as its bytes.
  choice(
    serializerClass, "serializerClass", "kafka.serializer.StringEncoder",
    c(kafka.serializer.StringEncoder = TRUE, kafka.serializer.DefaultEncoder = TRUE)
  )
  choice(
    partitionerClass, "partitionerClass", "kafka.producer.DefaultPartitioner",
    c(kafka.producer.DefaultPartitioner = TRUE)
  )
  # These two bound how long a message waits for others. Here it never does.
  whole_text(queueBufferingMaxTime, "queueBufferingMaxTime", 0)
  whole_text(batchNumMessages, "batchNumMessages", 0)
  codecs <- c(none = "none", gzip = "gzip", snappy = "snappy", lz4 = "lz4", zstd = "zstd")
  codecs[c("0", "1", "2", "3")] <- codecs[1:4]
  compressed <- as_texts(or_default(compressedTopics, ""), "compressedTopics")
  compressed <- trimws(unlist(strsplit(compressed, ",", fixed = TRUE)))
  open_handle("rkafka producer", "producer", list(
    property = as_properties(list(bootstrap.servers = as_texts(metadataBrokerList, "metadataBrokerList"))),
    async = choice(producerType, "producerType", "sync", c(sync = "false", async = "true")),
    codec = choice(compressionCodec, "compressionCodec", "none", codecs), compressed = compressed,
    queue = whole_text(queueBufferingMaxMessages, "queueBufferingMaxMessages", 1e4, least = 1),
    wait = whole_text(queueEnqueueTimeoutTime, "queueEnqueueTimeoutTime", -1, least = -1)
  ))
}

rkafka.send <- function(producer, topicName, ip, message) {
  invisible(call_child(check_handle(producer, "rkafka producer"), "send", list(
    topic = as_text(topicName, "topicName"), key = as_text(ip, "ip"),
    value = if (is.raw(message)) message else as_text(message, "message")
  )))
}

rkafka.closeProducer <- function(producer) close_handle(producer, "rkafka producer")

rkafka.createSimpleConsumer <- function(kafkaServerURL, kafkaServerPort, connectionTimeOut,
                                        kafkaProducerBufferSize, clientId) {
  whole_text(kafkaProducerBufferSize, "kafkaProducerBufferSize", 0) # the system sizes the socket's buffer
  timeout <- as_whole(or_default(connectionTimeOut, 1e4), "connectionTimeOut", least = 1)
  port <- whole_text(kafkaServerPort, "kafkaServerPort", 9092, least = 1, most = 65535)
  open_handle("rkafka simple consumer", "consumer", list(
    property = as_properties(list(
      bootstrap.servers = paste0(as_text(kafkaServerURL, "kafkaServerURL"), ":", port),
      socket.connection.setup.timeout.ms = timeout, request.timeout.ms = min(max(timeout, 100), 9e5),
      client.id = as_text(or_default(clientId, "hark"), "clientId")
    ))
  ))
}

rkafka.receiveFromSimpleConsumer <- function(SimpleConsumerObj, topicName, partition, Offset, msgReadSize) {
  invisible(call_child(check_handle(SimpleConsumerObj, "rkafka simple consumer"), "receive", list(
    topic = as_text(topicName, "topicName"), partition = as_texts(as_whole(partition, "partition")),
    offset = as_texts(as_whole(Offset, "Offset", most = 2^53)),
    bytes = as_texts(as_whole(msgReadSize, "msgReadSize"))
  )))
}

rkafka.readFromSimpleConsumer <- function(SimpleConsumerObj) {
  read_value(check_handle(SimpleConsumerObj, "rkafka simple consumer"))
}

rkafka.closeSimpleConsumer <- function(SimpleConsumer) close_handle(SimpleConsumer, "rkafka simple consumer")
