# shellcheck shell=bash
# Sourced by test-slurm.sh: a SLURM cluster of two nodes, on loopback and within one folder.

slurm_daemons=()

# wait_until SECONDS COMMAND...
wait_until() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < deadline)) || fail "gave up waiting for: ${*:2}"
    sleep 0.1
  done
}

nodes_are_idle() { [[ $(sinfo --noheader --states=idle --format=%D 2>/dev/null) == 2 ]]; }
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }

# Three in a row, below the range from which the system hands ports out.
free_ports() {
  local port
  for ((port = 16820; ; port += 3)); do
    grep -qE "$(printf ':(%04X|%04X|%04X) ' $port $((port + 1)) $((port + 2)))" /proc/net/tcp ||
      break
  done
  echo $port
}

write_slurm_conf() {
  local folder=$1 host port
  host=$(hostname -s) port=$(free_ports)
  cat >"$SLURM_CONF" <<END
ClusterName=otdist-test
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$port
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$folder/munge.socket,cred_expire=5
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool-%n
TmpFS=$folder/tmp-%n
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd-%n.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=n[1-2] NodeHostname=$host NodeAddr=127.0.0.1 Port=[$((port + 1))-$((port + 2))] CPUs=8
PartitionName=test Nodes=ALL Default=YES
END
}

start_daemon() {
  "${@:2}" >"$1" 2>&1 &
  slurm_daemons+=($!)
}

# start_slurm FOLDER
start_slurm() {
  local folder=$1 node
  # Settings from outside could send the commands to a real cluster.
  unset "${!SLURM_@}" "${!SBATCH_@}" "${!SCANCEL_@}" "${!SQUEUE_@}" "${!SINFO_@}"
  export PATH=$PATH:/usr/sbin SLURM_CONF=$folder/slurm.conf
  # Both nodes are this machine, so their ranks must not look for each other's shared memory.
  export OMPI_MCA_btl=self,tcp OMPI_MCA_pml=ob1 OMPI_MCA_mpi_yield_when_idle=1
  export OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl_tcp_if_include=lo
  mkdir -p "$folder"/{state,{tmp,spool}-n{1,2}}
  write_slurm_conf "$folder"

  mungekey --create --keyfile="$folder/munge.key"
  start_daemon "$folder/munged.log" munged --foreground --key-file="$folder/munge.key" \
    --socket="$folder/munge.socket" --pid-file="$folder/munged.pid" --seed-file="$folder/munge.seed"
  wait_until 10 test -S "$folder/munge.socket"
  start_daemon "$folder/slurmctld.log" slurmctld -D
  for node in n1 n2; do start_daemon "$folder/$node.log" slurmd -D -N $node; done
  wait_until 30 nodes_are_idle
}

stop_slurm() {
  ((${#slurm_daemons[@]} > 0)) || return 0
  if ((${#slurm_daemons[@]} == 4)) && scancel --partition=test; then
    (wait_until 40 queue_is_empty) || true
  fi
  local index
  for ((index = ${#slurm_daemons[@]} - 1; index >= 0; index--)); do
    kill "${slurm_daemons[index]}" || true
    wait "${slurm_daemons[index]}" || true
  done
}
