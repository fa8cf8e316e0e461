package pull

import (
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/hark/hark/e2e/cluster"
	"github.com/hark/hark/internal/testport"
)

// startZooKeeper starts Debian's ZooKeeper on its default port, which is free on
// a loopback address that nothing else has picked.
func startZooKeeper(t *testing.T) (host string, conn *zk.Conn) {
	t.Helper()
	host = fmt.Sprintf("127.%d.%d.1", 1+rand.N(250), rand.N(250))
	address, dir := net.JoinHostPort(host, "2181"), t.TempDir()
	free, err := net.Listen("tcp", address)
	must(t, err)
	must(t, free.Close())
	settings := fmt.Sprintf("dataDir=%s\nclientPort=2181\nclientPortAddress=%s\nadmin.enableServer=false\nforceSync=no\npreAllocSize=64\n", dir, host)
	must(t, os.WriteFile(filepath.Join(dir, "zoo.cfg"), []byte(settings), 0o600))
	server := exec.Command("java", "-Xmx128m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", "/usr/share/java/zookeeper.jar",
		"org.apache.zookeeper.server.ZooKeeperServerMain", filepath.Join(dir, "zoo.cfg"))
	server.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	conn, _, err = zk.Connect([]string{address}, 30*time.Second, zk.WithLogger(log.New(io.Discard, "", 0)))
	must(t, err)
	t.Cleanup(conn.Close)
	cluster.Await(t, "ZooKeeper", func() bool { return conn.State() == zk.StateHasSession })
	return host, conn
}

func store(t *testing.T, conn *zk.Conn, path, data string) {
	t.Helper()
	if exists, _, _ := conn.Exists(filepath.Dir(path)); !exists {
		store(t, conn, filepath.Dir(path), "")
	}
	_, err := conn.Create(path, []byte(data), 0, zk.WorldACL(zk.PermAll))
	must(t, err)
}

func TestZooKeeper(t *testing.T) {
	t.Parallel()
	host, conn := startZooKeeper(t)

	t.Run("rkafka's script", func(t *testing.T) {
		t.Parallel()
		c := cluster.Start(t, cluster.Options{ZooKeeper: host + ":2181"})
		equal(t, cluster.Output(t, rscript(t, "rkafka.R", host+":2181", c.Addr, c.Topic(t, 3))), "first\nsecond\nthird\n")
	})

	t.Run("under a chroot", func(t *testing.T) {
		t.Parallel()
		c := cluster.Start(t, cluster.Options{ZooKeeper: host + ":2181/old/kafka"})
		// The first server is down, and the second has the default port.
		connect := testport.Reserve(t).String() + "," + host + "/old/kafka"
		oldGroup := func(t *testing.T, group string) (topic string) {
			topic = topicOf(t, c, numbers(0, 9))
			store(t, conn, "/old/kafka/consumers/"+group+"/offsets/"+topic+"/0", "7")
			return topic
		}
		t.Run("R", func(t *testing.T) { testOldGroupInR(t, connect, oldGroup(t, "r"), oldGroup(t, "r")) })
		t.Run("commands", func(t *testing.T) { testOldGroupInCommands(t, connect, oldGroup(t, "shell")) })
		t.Run("hark.conf", func(t *testing.T) { testOldGroupInApp(t, connect, oldGroup(t, "app")) })

		elsewhere := cluster.Shared(t)
		namesake := topicOf(t, elsewhere, "unread\n")
		store(t, conn, "/old/kafka/consumers/"+namesake+"/offsets/"+namesake+"/0", "1")
		equal(t, hark(t, elsewhere, "", "consume", namesake, "-e", "-G", namesake, "-X", "zookeeper.connect="+connect), "unread\n")

		out, err := command(t, "", "consume", "t", "-X", "zookeeper.connect="+host+"/wrong").CombinedOutput()
		if err == nil || !strings.Contains(string(out), "chroot") {
			t.Errorf("a wrong chroot gave %v, %s", err, out)
		}
	})
}

// The second topic is opened while the group is live, when it takes no outsider's commit.
func testOldGroupInR(t *testing.T, connect, topic, other string) {
	equal(t, cluster.Output(t, rscript(t, `
		open <- function(topic) rkafka.createConsumer(args[1], topic, "r")
		first <- open(args[2])
		writeLines(rkafka.read(first))
		second <- open(args[3])
		writeLines(rkafka.read(second))
		rkafka.closeConsumer(second)
		rkafka.closeConsumer(first)
		again <- open(args[2])
		writeLines(rkafka.read(again))
		rkafka.closeConsumer(again)`, connect, topic, other)), "7\n7\n8\n")
}

func testOldGroupInCommands(t *testing.T, connect, topic string) {
	run := func(input string, args ...string) string {
		return cluster.Output(t, command(t, input, append(args, "-X", "zookeeper.connect="+connect)...))
	}
	position := `{"topic":"` + topic + `","partition":0,"committed":%s,"start":0,"end":11,"lag":%d}` + "\n"
	run("10\n", "produce", topic)
	equal(t, run("", "offsets", "shell", "--json"), fmt.Sprintf(position, `7,"inZooKeeper":true`, 4))
	equal(t, run("", "consume", topic, "-G", "shell", "-n", "2"), "7\n8\n")
	equal(t, run("", "offsets", "shell", "--json"), fmt.Sprintf(position, "9", 2))
}

func testOldGroupInApp(t *testing.T, connect, topic string) {
	dir := t.TempDir()
	conf := fmt.Sprintf("kafka.zookeeper.connect = %q\nlisteners.app { topic = %q, handler = /print.js }\n", connect, topic)
	must(t, os.WriteFile(filepath.Join(dir, "hark.conf"), []byte(conf), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "print.js"), []byte("export function onRecord(r) { console.log(r.value) }"), 0o600))

	cluster.Output(t, command(t, "", "check", dir))
	if shown := cluster.Output(t, command(t, "", "offsets", "app", "--app", dir)); !strings.Contains(shown, "7 (ZooKeeper)") {
		t.Errorf("after hark check, the offsets are\n%s", shown)
	}
	app := start(t, command(t, "", "run", dir, "--http", "off"))
	app.expect("7")
	app.signal(syscall.SIGTERM)
	must(t, app.Wait())
}
