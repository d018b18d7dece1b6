package proc

import (
	"cmp"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// keeperName is the keeper's argv[0]. It leaves out "ralph" so that
// `pkill -9 -f ralph` spares the process that cleans up.
const keeperName = "command-keeper"

// Any program that imports this package can serve as its own keeper.
func init() {
	if len(os.Args) == 1 && os.Args[0] == keeperName {
		keep()
		os.Exit(0)
	}
}

type order struct {
	kind  byte
	job   job
	files []int
}

// keep is the keeper's main function. It ends when ralph closes the socket or dies.
func keep() {
	const socket, hold = 3, 4
	mark := os.Environ()[0]
	syscall.CloseOnExec(hold)
	adoptOrphans()
	// Catching, unlike ignoring, is not inherited by commands.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	conn, err := unixConn(socket)
	if err != nil {
		return
	}
	orders, endings := readOrders(conn), gob.NewEncoder(conn)
	var running atomic.Bool // while set, only the command's waiter may reap
	left := func() []int {
		if !running.Load() && childless() {
			return nil
		}
		return tree(os.Getpid(), mark)
	}
	defer func() {
		killTree(left)
		// The held file's time says from when on no command can have been running.
		now := syscall.NsecToTimeval(time.Now().UnixNano())
		_ = syscall.Futimes(hold, []syscall.Timeval{now, now})
	}()
	for o := range orders {
		var end ending
		switch o.kind {
		case orderRun:
			end = watch(o, orders, &running, left)
			end.Strays = len(left()) > 0
		case orderSweep:
			killTree(left)
		default:
			continue // an interrupt that came after the command's end
		}
		if endings.Encode(end) != nil {
			return
		}
	}
}

// watch runs one command until it exits, is interrupted, or ralph is gone.
func watch(o order, orders <-chan order, running *atomic.Bool, left func() []int) ending {
	pid, err := startConfined(o.job, o.files)
	for _, fd := range o.files {
		_ = syscall.Close(fd)
	}
	if err != nil {
		return ending{Error: err.Error()}
	}
	running.Store(true)
	exited := make(chan int, 1)
	go func() {
		code := waitFor(pid)
		running.Store(false)
		exited <- code
	}()
	select {
	case code := <-exited:
		return ending{Exit: code}
	case _, alive := <-orders:
		if alive {
			_ = syscall.Kill(-pid, cmp.Or(o.job.Interrupt, syscall.SIGTERM))
			select {
			case code := <-exited:
				return ending{Exit: code, Interrupted: true}
			case <-time.After(time.Second):
			}
		}
	}
	killTree(left)
	return ending{Exit: 128 + int(syscall.SIGKILL), Interrupted: true}
}

func start(j job, files []int) (int, error) {
	return syscall.ForkExec(j.Path, j.Args, &syscall.ProcAttr{
		Dir: j.Dir, Env: j.Env,
		Files: []uintptr{uintptr(files[0]), uintptr(files[1]), uintptr(files[2])},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
}

// waitFor reaps children, adopted ones too, until pid is among them.
func waitFor(pid int) int {
	for {
		var status syscall.WaitStatus
		got, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case err != nil && !errors.Is(err, syscall.EINTR):
			return -1
		case got == pid && status.Signaled():
			return 128 + int(status.Signal())
		case got == pid:
			return status.ExitStatus()
		}
	}
}

// killTree asks the listed processes to end, then kills until none is listed.
func killTree(list func() []int) {
	const grace, patience = 300 * time.Millisecond, 5 * time.Second
	begun := time.Now()
	for first := true; time.Since(begun) < patience; first = false {
		pids := list()
		if len(pids) == 0 {
			return
		}
		for _, pid := range pids {
			if first {
				_ = syscall.Kill(pid, syscall.SIGTERM)
			} else if time.Since(begun) > grace {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func readOrders(conn *net.UnixConn) <-chan order {
	orders := make(chan order)
	go func() {
		defer close(orders)
		jobs := gob.NewDecoder(unbuffered{conn})
		kind, control := make([]byte, 1), make([]byte, syscall.CmsgSpace(3*4))
		for {
			n, controlLen, _, _, err := conn.ReadMsgUnix(kind, control)
			if err != nil || n == 0 {
				return
			}
			o := order{kind: kind[0]}
			if o.kind == orderRun {
				messages, err := syscall.ParseSocketControlMessage(control[:controlLen])
				if err != nil || len(messages) != 1 {
					return
				}
				if o.files, err = syscall.ParseUnixRights(&messages[0]); err != nil || jobs.Decode(&o.job) != nil {
					return
				}
			}
			orders <- o
		}
	}()
	return orders
}

// unbuffered keeps gob from reading ahead into the next order.
type unbuffered struct{ io.Reader }

func (u unbuffered) ReadByte() (byte, error) {
	var b [1]byte
	_, err := io.ReadFull(u, b[:])
	return b[0], err
}

// process is one living entry of the system's process table.
type process struct {
	pid, parent int
	marked      bool
}

// tree lists the processes that descend from root or carry the mark in their
// environment. The mark finds orphans that no keeper could adopt.
func tree(root int, mark string) []int {
	children := map[int][]int{}
	queue := []int{root}
	for _, p := range processes(mark) {
		children[p.parent] = append(children[p.parent], p.pid)
		if p.marked {
			queue = append(queue, p.pid)
		}
	}
	var pids []int
	seen := map[int]bool{}
	for i := 0; i < len(queue); i++ {
		if pid := queue[i]; !seen[pid] {
			seen[pid] = true
			queue = append(queue, children[pid]...)
			if pid != root {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}
