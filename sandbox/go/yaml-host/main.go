// The real YAML language host, with the one call that `pulumi package add` has gained since its release.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/pulumi/pulumi-yaml/pkg/server"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
)

type linkingHost struct{ rpc.LanguageRuntimeServer }

// A YAML program has no imports, so there is nothing to link.
func (linkingHost) Link(context.Context, *rpc.LinkRequest) (*rpc.LinkResponse, error) {
	return &rpc.LinkResponse{}, nil
}

func main() {
	host := linkingHost{server.NewLanguageHost(os.Args[len(os.Args)-1], "", false)}
	served, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Init: func(s *grpc.Server) error {
		rpc.RegisterLanguageRuntimeServer(s, host)
		return nil
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(served.Port)
	// A Pulumi that is killed cannot stop its plugins.
	for parent := os.Getppid(); os.Getppid() == parent; {
		time.Sleep(time.Second)
	}
}
