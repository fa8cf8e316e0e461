package zookeeper

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/hark/hark/config"
)

// Offsets returns the next offsets that an old group keeps for some topics or,
// given none, for all of its topics.
func Offsets(ctx context.Context, ensemble config.ZooKeeper, group string, topics ...string) (kadm.Offsets, error) {
	return visit(ctx, ensemble, func(t tree) (kadm.Offsets, error) { return offsetsOf(t, group, topics) })
}

func offsetsOf(t tree, group string, topics []string) (offsets kadm.Offsets, err error) {
	root := "/consumers/" + group + "/offsets"
	if len(topics) == 0 {
		if topics, err = t.children(root); err != nil {
			return nil, err
		}
	}
	for _, topic := range topics {
		partitions, err := t.children(root + "/" + topic)
		if err != nil {
			return nil, err
		}
		for _, name := range partitions {
			path := root + "/" + topic + "/" + name
			data, err := t.data(path)
			if err != nil {
				return nil, err
			}
			text := strings.TrimSpace(string(data))
			if text == "" {
				continue
			}
			partition, badName := strconv.ParseInt(name, 10, 32)
			offset, badText := strconv.ParseInt(text, 10, 64)
			if badName != nil || badText != nil {
				// Starting anywhere else could skip records.
				return nil, fmt.Errorf("%s does not hold a partition's offset; correct or delete that node", path)
			}
			if offset >= 0 {
				offsets.AddOffset(topic, int32(partition), offset, -1)
			}
		}
	}
	return offsets, nil
}
