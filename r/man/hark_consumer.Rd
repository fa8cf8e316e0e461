\name{hark_consumer}
\alias{hark_consumer}
\alias{hark_poll}
\alias{hark_commit}
\alias{hark_close}
\title{Read Batches as a Member of a Group}
\description{
A consumer shares a topic's partitions with the other members of its group, and resumes at the group's
commits. It stays in the group however long R takes between polls.
}
\usage{
hark_consumer(topic, group = NULL, brokers = NULL, config = NULL, properties = list(),
              from = NULL, timeout = 10, auto_commit = TRUE,
              key = NULL, value = NULL, on_error = c("stop", "keep"))
hark_poll(consumer, n = 10000)
hark_commit(consumer)
hark_close(consumer)
}
\arguments{
\item{topic, brokers, config, properties, key, value, on_error}{As for \code{\link{hark_read}}.}
\item{group}{The group. The default is the property \code{group.id}.}
\item{from}{Where a partition without a commit starts, as for \code{\link{hark_read}}. The default is what
  \code{auto.offset.reset} says, else the beginning.}
\item{timeout}{The seconds of silence after which a poll gives up, or \code{Inf}.}
\item{auto_commit}{If \code{FALSE}, only \code{hark_commit} commits.}
\item{consumer}{What \code{hark_consumer} returned.}
\item{n}{The most records to return. A poll waits only while it has none.}
}
\details{
A batch is committed after the next \code{hark_poll}, or by \code{hark_commit}. \code{hark_close} does not
commit the last batch, so it is safe in \code{on.exit}: a batch whose processing failed is read again.

A batch with a record that does not fit its format is an error at every poll, unless \code{on_error} is
\code{"keep"}.
}
\value{
\code{hark_consumer} returns a handle, once its partitions have their positions. \code{hark_poll} returns a
data frame as \code{\link{hark_read}} does, each partition's records in order. After a silence it signals
\code{hark_timeout} and, unless that is caught, returns no rows. The others return \code{NULL}.
}
\examples{
\dontrun{
consumer <- hark_consumer("orders", "reports", "localhost:9092", value = "json")
while (nrow(batch <- hark_poll(consumer)) > 0) print(sum(batch$total))
hark_close(consumer)
}
}
