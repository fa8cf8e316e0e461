\name{rkafka.createSimpleConsumer}
\alias{rkafka.createSimpleConsumer}
\alias{rkafka.receiveFromSimpleConsumer}
\alias{rkafka.readFromSimpleConsumer}
\alias{rkafka.closeSimpleConsumer}
\title{The Simple Consumer of rkafka}
\description{
Fetches values from one partition and offset, with no group. Arguments are strings or numbers.
}
\usage{
rkafka.createSimpleConsumer(kafkaServerURL, kafkaServerPort, connectionTimeOut,
                            kafkaProducerBufferSize, clientId)
rkafka.receiveFromSimpleConsumer(SimpleConsumerObj, topicName, partition, Offset, msgReadSize)
rkafka.readFromSimpleConsumer(SimpleConsumerObj)
rkafka.closeSimpleConsumer(SimpleConsumer)
}
\arguments{
\item{kafkaServerURL, kafkaServerPort}{The host and port of any broker.}
\item{connectionTimeOut}{The milliseconds that connecting, or a request, may take.}
\item{kafkaProducerBufferSize}{A socket's buffer size. It has no effect, as the system sizes those.}
\item{clientId}{Names the client in the brokers' logs and quotas.}
\item{SimpleConsumerObj, SimpleConsumer}{What \code{rkafka.createSimpleConsumer} returned.}
\item{topicName, partition, Offset}{Where to fetch from. An offset beyond the end is an error.}
\item{msgReadSize}{About how many bytes to fetch. A larger first record is fetched too.}
}
\value{
\code{rkafka.createSimpleConsumer} returns a handle. \code{rkafka.readFromSimpleConsumer} returns the next
value of the last fetch as \code{\link{rkafka.read}} does, or \code{""} when there is none left. The others
return \code{NULL}.
}
\examples{
\dontrun{
consumer <- rkafka.createSimpleConsumer("127.0.0.1", "9092", "10000", "100000", "report")
rkafka.receiveFromSimpleConsumer(consumer, "test123", "0", "0", "100000")
rkafka.readFromSimpleConsumer(consumer)
rkafka.closeSimpleConsumer(consumer)
}
}
