package zookeeper

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/hark/hark/config"
)

// ErrOtherCluster says that an ensemble is not that of the brokers in use. Its
// offsets are about other logs, and starting at them could skip records.
var ErrOtherCluster = errors.New("it belongs to another cluster than the brokers do")

// Offsets returns the next offsets that an old group keeps, in the cluster with that id.
func Offsets(ctx context.Context, ensemble config.ZooKeeper, clusterID, group string) (kadm.Offsets, error) {
	return visit(ctx, ensemble, func(t tree) (kadm.Offsets, error) { return offsetsOf(t, clusterID, group) })
}

func checkCluster(t tree, clusterID string) error {
	data, err := t.data("/cluster/id")
	if err != nil || len(data) == 0 { // Kafka before 0.10.1 has no id
		return err
	}
	var cluster struct{ ID string }
	if json.Unmarshal(data, &cluster) != nil || cluster.ID != clusterID {
		return ErrOtherCluster
	}
	return nil
}

func offsetsOf(t tree, clusterID, group string) (offsets kadm.Offsets, _ error) {
	if err := checkCluster(t, clusterID); err != nil {
		return nil, err
	}
	root := "/consumers/" + group + "/offsets"
	topics, err := t.children(root)
	if err != nil {
		return nil, err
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
