package broker

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"stride/internal/rig/child"
)

//go:embed pom.xml
var pom string

const (
	javaPackage  = "default-jre-headless"
	mavenPackage = "maven"
	copyJars     = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
)

// installation is Kafka in the user's cache:
//
//	stride/kafka-POM/libs/*.jar
//	stride/kafka-POM/classes-JAVA.jsa   the JVM's archive of parsed classes
//
// POM and JAVA are hashes of what each depends on. Each appears by a rename, so
// whatever exists is complete.
type installation struct {
	java    string
	home    string
	archive string
}

// Fetch downloads Kafka with Maven and prepares it for quick starts, unless that
// has been done. It returns the directory of the jars. Start calls it as needed.
func Fetch(ctx context.Context) (string, error) {
	kafka, err := install(ctx)
	return kafka.libs(), err
}

func install(ctx context.Context) (installation, error) {
	kafka, err := locate()
	if err != nil || (exists(kafka.libs()) && exists(kafka.archive)) {
		return kafka, err
	}
	if err := os.MkdirAll(kafka.home, 0o755); err != nil {
		return kafka, fmt.Errorf("make Kafka's cache: %w", err)
	}
	lock := flock.New(filepath.Join(kafka.home, "lock"))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return kafka, fmt.Errorf("lock Kafka's cache: %w", err)
	}
	defer lock.Close()

	scratch := filepath.Join(kafka.home, "scratch")
	os.RemoveAll(scratch) // left by an interrupted run
	if err := os.Mkdir(scratch, 0o755); err != nil {
		return kafka, fmt.Errorf("make Kafka's cache: %w", err)
	}
	defer os.RemoveAll(scratch)
	if !exists(kafka.libs()) {
		os.Remove(kafka.archive) // the JVM accepts it only with the very same jars
		if err := kafka.download(ctx, scratch); err != nil {
			return kafka, err
		}
	}
	if !exists(kafka.archive) {
		err = kafka.train(ctx, scratch)
	}
	return kafka, err
}

func locate() (installation, error) {
	java, err := exec.LookPath("java")
	if err != nil {
		return installation{}, missing("Java 17 or later", javaPackage)
	}
	info, err := os.Stat(java)
	if err != nil {
		return installation{}, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return installation{}, fmt.Errorf("find a cache for Kafka: %w", err)
	}
	resolved, _ := filepath.EvalSymlinks(java)
	home := filepath.Join(cache, "stride", "kafka-"+digest(pom))
	build := digest(fmt.Sprint(resolved, info.Size(), info.ModTime().Unix()))
	return installation{java: java, home: home, archive: filepath.Join(home, "classes-"+build+".jsa")}, nil
}

func (k installation) libs() string { return filepath.Join(k.home, "libs") }

func (k installation) download(ctx context.Context, scratch string) error {
	if _, err := exec.LookPath("mvn"); err != nil {
		return missing("Maven to fetch it", mavenPackage)
	}
	if err := os.WriteFile(filepath.Join(scratch, "pom.xml"), []byte(pom), 0o644); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet", copyJars, "-DincludeScope=runtime", "-DoutputDirectory=libs")
	cmd.Dir = scratch
	if err := run(cmd); err != nil {
		return fmt.Errorf("fetch Kafka with Maven (is Maven Central reachable?): %w", err)
	}
	return os.Rename(filepath.Join(scratch, "libs"), k.libs())
}

// train puts a broker through its common work and keeps the classes that it
// loaded, which spares every later start from parsing them.
func (k installation) train(ctx context.Context, scratch string) error {
	dump := filepath.Join(scratch, "classes.jsa")
	c, err := start(ctx, k, Options{Dir: scratch}, "-XX:ArchiveClassesAtExit="+dump)
	if err != nil {
		return err
	}
	defer c.Close()
	if err := c.exercise(); err != nil {
		return fmt.Errorf("try out Kafka: %w", err)
	}
	c.Stop(0)
	if !exists(dump) || !c.servers[0].exitedByItself() {
		// This JVM cannot archive. It ignores an empty file, which saves trying again.
		return os.WriteFile(k.archive, nil, 0o644)
	}
	return os.Rename(dump, k.archive)
}

func (c *Cluster) exercise() error {
	const topic = "training"
	if err := c.CreateTopic(topic, 1, 1, map[string]string{"retention.ms": "-1"}); err != nil {
		return err
	}
	if err := c.Produce(topic, 0, []byte("record")); err != nil {
		return err
	}
	if _, err := c.Records(topic, 0); err != nil {
		return err
	}
	_, err := c.TopicConfig(topic)
	return err
}

// classPath lists the jars in a fixed order, as the class archive requires.
func (k installation) classPath() string {
	entries, _ := os.ReadDir(k.libs()) // if unreadable, Java says that it lacks Kafka
	jars := make([]string, len(entries))
	for i, entry := range entries {
		jars[i] = filepath.Join(k.libs(), entry.Name())
	}
	return strings.Join(jars, string(os.PathListSeparator))
}

// run runs a command to its end; a failure carries the end of its output.
func run(cmd *exec.Cmd) error {
	var output child.Output
	cmd.Stdout, cmd.Stderr = &output, &output
	process, err := child.Start(cmd)
	if err != nil {
		return err
	}
	if err := process.Wait(); err != nil {
		return fmt.Errorf("%w\n%s", err, child.Tail(output.String(), 20))
	}
	return nil
}

func missing(what, debianPackage string) error {
	return fmt.Errorf("the Kafka broker needs %s: install it (on Debian, apt-get install %s)", what, debianPackage)
}

func digest(text string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text))) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
