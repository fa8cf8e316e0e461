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
// for its session to time out. franz-go would first wait for a join to end, which
// takes long while the group waits for a member that has crashed.
func (s *session) leave(ctx context.Context) {
	asking, cancel := context.WithTimeout(ctx, hastyTime)
	defer cancel()
	if s.client.LeaveGroupContext(asking) == nil {
		return
	}
	asking, cancel = context.WithTimeout(ctx, hastyTime)
	defer cancel()
	memberID, _ := s.client.GroupMetadata()
	if err := s.dismiss(asking, memberID); err != nil {
		s.Logger.Debug("leaving the group failed", "error", err)
	}
}

// dismissPredecessor leaves the group in the name of the last session, which may
// have been unable to.
func (s *session) dismissPredecessor() {
	if s.dismiss(s.ctx, s.predecessor) == nil {
		s.predecessor = ""
	}
}

// dismiss takes a member out of the group. That it has gone already is no error.
func (s *session) dismiss(ctx context.Context, memberID string) error {
	if memberID == "" {
		return nil
	}
	var request kmsg.Request
	switch instance := s.Consumer.InstanceID; {
	case s.Consumer.ServerAssigned:
		farewell := kmsg.NewPtrConsumerGroupHeartbeatRequest()
		farewell.Group, farewell.MemberID, farewell.MemberEpoch = s.Group, memberID, leftEpoch
		if instance != "" {
			farewell.InstanceID, farewell.MemberEpoch = &instance, awayEpoch
		}
		request = farewell
	case instance == "":
		request = &kmsg.LeaveGroupRequest{Group: s.Group, MemberID: memberID, Members: []kmsg.LeaveGroupRequestMember{{MemberID: memberID}}}
	default:
		return nil // a static member takes its predecessor's place
	}
	_, err := s.client.Request(ctx, request)
	return err
}
