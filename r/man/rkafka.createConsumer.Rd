\name{rkafka.createConsumer}
\alias{rkafka.createConsumer}
\alias{rkafka.read}
\alias{rkafka.readPoll}
\alias{rkafka.closeConsumer}
\title{The Group Consumer of rkafka}
\description{
Reads values as text, as a member of a group. Arguments are strings or numbers, and \code{"NULL"} means unset.
}
\usage{
rkafka.createConsumer(zookeeperConnect, topicName, groupId = "test-consumer-group",
                      zookeeperConnectionTimeoutMs = "100000", consumerTimeoutMs = "10000",
                      autoCommitEnable = "NULL", autoCommitInterval = "NULL",
                      autoOffsetReset = "NULL")
rkafka.read(ConsumerObj)
rkafka.readPoll(ConsumerObj)
rkafka.closeConsumer(ConsumerObj)
}
\arguments{
\item{zookeeperConnect}{ZooKeeper's servers and chroot, as \code{"h1:2181,h2/chroot"}, or brokers, as
  \code{"host:9092"}.}
\item{topicName}{The topic.}
\item{groupId}{The group. Where the brokers have no commit for it, it starts at its offset in ZooKeeper, if any.}
\item{zookeeperConnectionTimeoutMs}{How long to try the address before it is an error.}
\item{consumerTimeoutMs}{The silence that ends a read, or -1 for none.}
\item{autoCommitEnable}{\code{"false"} commits nothing.}
\item{autoCommitInterval}{The most milliseconds between commits. Unset means 60000.}
\item{autoOffsetReset}{Where to start without a valid offset: \code{"smallest"} or, if unset,
  \code{"largest"}. Anything else is an error when a reset is needed.}
\item{ConsumerObj}{What \code{rkafka.createConsumer} returned.}
}
\details{
A record is committed only after the caller has come back for more, or closed the consumer. If R ends
without closing it, the records since the last commit are read again, and none is skipped.

R strings cannot hold a NUL byte. Such a value is an error of class \code{hark_unreadable}, with the value in
its \code{bytes}. The next read goes on after it, but closing does not commit it. \code{rkafka.readPoll}
stops before it with a warning.
}
\value{
\code{rkafka.createConsumer} returns a handle, once its partitions have their positions.

\code{rkafka.read} returns the next value. After a silence it signals \code{hark_timeout} and, unless that is
caught, returns \code{""}. \code{rkafka.readPoll} returns all values until a silence. A tombstone is
\code{NA}, and a value that is not UTF-8 has the encoding \code{"bytes"}.

\code{rkafka.closeConsumer} returns \code{NULL}, and may be repeated.
}
\seealso{\code{\link{hark_consumer}}, which takes client properties and returns data frames.}
\examples{
\dontrun{
consumer <- rkafka.createConsumer("127.0.0.1:2181", "test123")
rkafka.readPoll(consumer)
rkafka.closeConsumer(consumer)
}
}
