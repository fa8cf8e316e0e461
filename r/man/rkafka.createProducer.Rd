\name{rkafka.createProducer}
\alias{rkafka.createProducer}
\alias{rkafka.send}
\alias{rkafka.closeProducer}
\title{The Producer of rkafka}
\description{
Sends text to a topic. Arguments are strings or numbers, and \code{"NULL"} means unset.
}
\usage{
rkafka.createProducer(metadataBrokerList, producerType = "sync", compressionCodec = "none",
                      serializerClass = "kafka.serializer.StringEncoder",
                      partitionerClass = "NULL", compressedTopics = "NULL",
                      queueBufferingMaxTime = "NULL", queueBufferingMaxMessages = "NULL",
                      queueEnqueueTimeoutTime = "NULL", batchNumMessages = "NULL")
rkafka.send(producer, topicName, ip, message)
rkafka.closeProducer(producer)
}
\arguments{
\item{metadataBrokerList}{Brokers, as \code{"host:port,host:port"}.}
\item{producerType}{With \code{"sync"}, a send returns once all replicas have the record. With
  \code{"async"} it returns at once, and a failure is an error of a later send or of the close.}
\item{compressionCodec}{\code{"none"}, \code{"gzip"}, \code{"snappy"}, \code{"lz4"} or \code{"zstd"}.}
\item{serializerClass}{The default, or \code{"kafka.serializer.DefaultEncoder"}. Others are refused.}
\item{partitionerClass}{Unset, or \code{"kafka.producer.DefaultPartitioner"}. Others are refused.}
\item{compressedTopics}{The topics to compress, with commas between them. Unset means all.}
\item{queueBufferingMaxTime, batchNumMessages}{Bounds on a record's wait for others. They always hold,
  because a record is sent as soon as it can be.}
\item{queueBufferingMaxMessages}{How many asynchronous sends may be unacknowledged. Unset means 10000.}
\item{queueEnqueueTimeoutTime}{The milliseconds that a send waits for room before it is an error. Unset
  or -1 means no limit.}
\item{producer}{What \code{rkafka.createProducer} returned.}
\item{topicName}{The topic.}
\item{ip}{The record's key. Its partition is the absolute value of the key's Java hash code, modulo the
  number of partitions.}
\item{message}{The value: one string, which is sent as UTF-8, or a raw vector.}
}
\value{
\code{rkafka.createProducer} returns a handle, and the others \code{NULL}. \code{rkafka.closeProducer} waits
for all sends, and may be repeated.
}
\examples{
\dontrun{
producer <- rkafka.createProducer("127.0.0.1:9092")
rkafka.send(producer, "test123", "127.0.0.1:9092", "hello")
rkafka.closeProducer(producer)
}
}
