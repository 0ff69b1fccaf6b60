# A Ray cluster for mmray on AWS: one head, and spot workers that come and go with the work.
# docs/cluster.md says what to do before `ray up cluster.yaml`.
cluster_name: mmray
auth_mode: token
max_workers: 8
upscaling_speed: 4
idle_timeout_minutes: 3

# Ray's own security group admits SSH, and everything else from the cluster's nodes alone.
provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false  # An idle node is deleted with its disk, rather than stopped.
auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 1}  # Its other cores are for the driver, the collector and Ray.
    node_config:
      InstanceType: m7i.xlarge
      # It holds docs/iam-policy.json. Without one, Ray makes a role with all rights to S3 and EC2.
      IamInstanceProfile: {Name: mmray-head}
      MetadataOptions: {HttpTokens: required}
      ImageId: &ubuntu ami-REPLACE-ME  # Ubuntu 24.04 for amd64, in your region.
      BlockDeviceMappings:
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 100, VolumeType: gp3, Encrypted: true}}
  worker:  # Workers have no role: they need no right in the account.
    min_workers: 0
    max_workers: 8
    resources: {CPU: 16}
    node_config:
      InstanceType: c7a.4xlarge
      ImageId: *ubuntu
      InstanceMarketOptions: {MarketType: spot}
      BlockDeviceMappings:
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 30, VolumeType: gp3, Encrypted: true}}

# The wheel and the pinned versions of all that it needs, so that every node has the same.
file_mounts:
  ~/mmray-dist: ./dist
cluster_synced_files: []

initialization_commands:
  - cloud-init status --wait || true
  - sudo apt-get update -qq && sudo apt-get install -qq python3-venv
setup_commands:
  - python3 -m venv ~/env
  - ~/env/bin/pip install --quiet uv
  - >-
    ~/env/bin/uv pip install --quiet --compile-bytecode --python ~/env/bin/python
    --reinstall-package mmray --requirement ~/mmray-dist/requirements.txt ~/mmray-dist/mmray-*.whl
  # At the top, as Ubuntu's file ends early in a shell that is not interactive.
  - >-
    touch ~/.bashrc; grep -q env/bin ~/.bashrc ||
    echo -e "export PATH=~/env/bin:\$PATH RAY_USAGE_STATS_ENABLED=0\n$(cat ~/.bashrc)" > ~/.bashrc
head_setup_commands: []
worker_setup_commands: []

head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; ray start --head --port=6379 --object-manager-port=8076
    --autoscaling-config=~/ray_bootstrap_config.yaml --dashboard-host=127.0.0.1
    --disable-usage-stats
worker_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076
    --disable-usage-stats
