package probe

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/hark/hark/platform"
)

func (c *cluster) tryListeners(ctx context.Context, deadLetters map[string]bool) {
	client, err := kgo.NewClient(c.options...)
	if err != nil {
		c.report(failed("client", err))
		return
	}
	defer client.Close()
	for _, l := range c.listeners {
		for _, topic := range l.Topics {
			c.tryTopic(ctx, client, "topic "+topic, topic, kmsg.ACLOperationRead)
		}
		if l.Pattern != "" {
			c.tryPattern(ctx, client, l, deadLetters)
		}
		c.report(c.tryGroup(ctx, client, l.Group))
		if l.DeadLetter != "" {
			c.tryTopic(ctx, client, "dead-letter topic "+l.DeadLetter, l.DeadLetter, kmsg.ACLOperationWrite)
		}
	}
}

// describe returns the named topics, or all that the user may see.
func (c *cluster) describe(ctx context.Context, client *kgo.Client, names ...string) ([]kmsg.MetadataResponseTopic, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	request := kmsg.NewPtrMetadataRequest()
	request.AllowAutoTopicCreation, request.IncludeTopicAuthorizedOperations = false, true
	for _, name := range names {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, err
	}
	return response.Topics, nil
}

func (c *cluster) tryTopic(ctx context.Context, client *kgo.Client, subject, name string, need kmsg.ACLOperation) {
	topics, err := c.describe(ctx, client, name)
	if err != nil {
		c.report(failed(subject, err))
	}
	for _, topic := range topics {
		c.report(judge(subject, topic, need))
	}
}

func (c *cluster) tryPattern(ctx context.Context, client *kgo.Client, l platform.ListenerConfig, deadLetters map[string]bool) {
	subject := "pattern " + l.Pattern
	topics, err := c.describe(ctx, client)
	if err != nil {
		c.report(failed(subject, err))
		return
	}
	matched := false
	for _, topic := range topics {
		if name := topic.Topic; name != nil && !topic.IsInternal && !deadLetters[*name] && l.Reads(*name) {
			matched = true
			c.report(judge("topic "+*name, topic, kmsg.ACLOperationRead))
		}
	}
	if !matched {
		c.report(Result{
			Verdict: Warning, Subject: subject, Detail: "matches no topic yet",
			Cause: "a pattern must match a whole name, and sees only topics that the user may describe",
		})
	}
}

func judge(subject string, topic kmsg.MetadataResponseTopic, need kmsg.ACLOperation) Result {
	if err := kerr.ErrorForCode(topic.ErrorCode); err != nil {
		return failed(subject, err)
	}
	result := Result{Verdict: Passed, Subject: subject, Detail: Count(len(topic.Partitions), "partition")}
	switch allowed := topic.AuthorizedOperations; {
	case allowed == math.MinInt32 || allowed == 0: // One who may describe the topic has at least that bit.
		result.Detail += "; the broker does not tell the user's permissions"
	case allowed&(1<<need) == 0:
		result = failed(subject, kerr.TopicAuthorizationFailed)
		result.Detail = fmt.Sprintf("the user may see it, but lacks %s", need)
	}
	return result
}

// tryGroup sends a heartbeat for a member that does not exist. That takes the
// same permission as joining and disturbs nobody.
func (c *cluster) tryGroup(ctx context.Context, client *kgo.Client, group string) Result {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	request := kmsg.NewPtrHeartbeatRequest()
	request.Group, request.MemberID = group, "hark-check"
	response, err := request.RequestWith(ctx, client)
	if err == nil {
		err = kerr.ErrorForCode(response.ErrorCode)
	}
	if err != nil && !errors.Is(err, kerr.UnknownMemberID) && !errors.Is(err, kerr.GroupIDNotFound) {
		return failed("group "+group, err)
	}
	return Result{Verdict: Passed, Subject: "group " + group, Detail: "may be joined"}
}
