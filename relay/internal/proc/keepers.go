package proc

import (
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// A keeper is sent one order byte at a time. orderRun carries the command's
// three files and is followed by a job.
const (
	orderRun       = 'r'
	orderInterrupt = 'i'
	orderSweep     = 's'
)

type job struct {
	Path, Dir string
	Args, Env []string
	Writable  []string // nil for no sandbox
	Interrupt syscall.Signal
}

// ending answers a job, and a sweep.
type ending struct {
	Exit        int
	Error       string
	Interrupted bool
	Strays      bool
}

// Keepers is a pool of keeper processes, which saves starting one for each
// command. A nil *Keepers starts and ends one each time.
type Keepers struct {
	// Hold stays open in every keeper, so a lock on it lasts until they are gone.
	Hold *os.File

	mu   sync.Mutex
	idle []*keeper
}

// Close ends the idle keepers.
func (p *Keepers) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, k := range p.idle {
		k.close()
	}
	p.idle = nil
}

func (p *Keepers) take() (*keeper, error) {
	if p == nil {
		return startKeeper(nil)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if n := len(p.idle); n > 0 {
		k := p.idle[n-1]
		p.idle = p.idle[:n-1]
		return k, nil
	}
	return startKeeper(p.Hold)
}

func (p *Keepers) put(k *keeper) {
	if p == nil {
		k.close()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, k)
}

// keeper is ralph's end of one keeper process, which runs one command at a time.
type keeper struct {
	process *exec.Cmd
	conn    *net.UnixConn
	jobs    *gob.Encoder
	endings *gob.Decoder
	// mark is in the environment of everything that the keeper starts.
	mark string
}

func startKeeper(hold *os.File) (*keeper, error) {
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, fmt.Errorf("connect to a keeper process: %w", err)
	}
	theirs := os.NewFile(uintptr(pair[1]), "keeper")
	defer theirs.Close()
	conn, err := unixConn(pair[0])
	if err != nil {
		return nil, err
	}
	k := &keeper{conn: conn, jobs: gob.NewEncoder(conn), endings: gob.NewDecoder(conn), mark: "RALPH_KEEPER=" + rand.Text()}
	k.process = &exec.Cmd{
		Path: selfPath(), Args: []string{keeperName}, Dir: "/", Env: []string{k.mark},
		ExtraFiles:  []*os.File{theirs, hold},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := k.process.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("start a keeper process: %w", err), conn.Close())
	}
	return k, nil
}

func unixConn(fd int) (*net.UnixConn, error) {
	f := os.NewFile(uintptr(fd), "keeper")
	defer f.Close()
	conn, err := net.FileConn(f)
	if err != nil {
		return nil, fmt.Errorf("connect to a keeper process: %w", err)
	}
	unix, ok := conn.(*net.UnixConn)
	if !ok {
		return nil, errors.New("connect to a keeper process: not a Unix socket")
	}
	return unix, nil
}

func (k *keeper) run(ctx context.Context, j job, s *streams) (end ending, err error) {
	rights := syscall.UnixRights(int(s.theirs[0].Fd()), int(s.theirs[1].Fd()), int(s.theirs[2].Fd()))
	_, _, err = k.conn.WriteMsgUnix([]byte{orderRun}, rights, nil)
	s.handedOver()
	if err = errors.Join(err, k.jobs.Encode(j)); err != nil {
		return end, err
	}
	sent := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_, _ = k.conn.Write([]byte{orderInterrupt}) // a dead keeper shows in the read below
		close(sent)
	})
	err = k.endings.Decode(&end)
	if !stop() {
		<-sent
	}
	return end, err
}

func (k *keeper) sweep() error {
	if _, err := k.conn.Write([]byte{orderSweep}); err != nil {
		return err
	}
	return k.endings.Decode(&ending{})
}

func (k *keeper) close() {
	_ = k.conn.Close()
	_ = k.process.Wait()
}

// abandon cleans up after a keeper that was killed.
func (k *keeper) abandon() {
	k.close()
	killTree(func() []int { return tree(k.process.Process.Pid, k.mark) })
}
