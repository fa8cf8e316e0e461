package member

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// The member epochs that say, under group.protocol=consumer, that a member has left,
// and that a static one will be back.
const (
	leftEpoch = -1
	awayEpoch = -2
)

// leave tells the group that the member is gone, so that the others need not wait
// for its session to time out.
func (s *session) leave(ctx context.Context) {
	if s.troubles.has(subject{aspect: connection}) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, hastyTime)
		defer cancel()
	}
	if err := s.client.LeaveGroupContext(ctx); err != nil {
		s.Logger.Debug("leaving the group failed", "error", err)
	}
}

// dismissPredecessor leaves the group in the name of the last session, which may
// have been unable to. The group would wait for it until its session timed out.
func (s *session) dismissPredecessor() {
	if s.predecessor == "" {
		return
	}
	var request kmsg.Request
	switch instance := s.Consumer.InstanceID; {
	case s.Consumer.ServerAssigned:
		farewell := kmsg.NewPtrConsumerGroupHeartbeatRequest()
		farewell.Group, farewell.MemberID, farewell.MemberEpoch = s.Group, s.predecessor, leftEpoch
		if instance != "" {
			farewell.InstanceID, farewell.MemberEpoch = &instance, awayEpoch
		}
		request = farewell
	case instance == "":
		request = &kmsg.LeaveGroupRequest{Group: s.Group, MemberID: s.predecessor, Members: []kmsg.LeaveGroupRequestMember{{MemberID: s.predecessor}}}
	default:
		return // a static member takes its predecessor's place
	}
	if _, err := s.client.Request(s.ctx, request); err == nil {
		s.predecessor = "" // even if the group says that it has gone already
	}
}
