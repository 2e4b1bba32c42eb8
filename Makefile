PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: setup lint test demo bench reproduce

setup: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

demo: setup
	$(BIN)/python demo.py

bench: setup
	$(BIN)/python -m benchmarks --write docs/benchmarks.md

# Both studies, and one report. docs/experiments.md explains the variables.
BUDGET := $(if $(KITTI_ROOT),full,quick)
SEEDS := 0,1,2
LATENCIES := 50,100,200,300
PATTERNS := left_right,circle,zigzag
LAUNCHER := basic
OUT := outputs/reproduce/$(shell date +%Y-%m-%d_%H-%M-%S)

ablations := none,no_ground,shared_mlp,no_refinement,no_mask
classic := icp,gicp,map
learned := drl,bc,gail
fixed := nc,for,sor,sor_circle,dr,maadr,physics,rewind,wait
odometry := +experiment=kitti_odo
latency := +experiment=doom_latency latency_ms=$(LATENCIES) pattern=$(PATTERNS)
sweep = $(BIN)/python train.py -m $(2) budget=$(BUDGET) hydra/launcher=$(LAUNCHER) $(OVERRIDES) \
	"hydra.sweep.dir='$(OUT)/$(1)'" || failed=1

# A method that does not learn gives the same figures with every seed.
reproduce: setup
	@$(call sweep,odometry_ablations,seed=$(SEEDS) $(odometry) ablation=$(ablations)); \
	$(call sweep,odometry_solving,seed=$(SEEDS) $(odometry) model=solving); \
	$(call sweep,odometry_classic,$(odometry) model=$(classic)); \
	$(call sweep,latency_learned,seed=$(SEEDS) $(latency) model=$(learned)); \
	$(call sweep,latency_fixed,$(latency) model=$(fixed)); \
	$(BIN)/deadreckon report "$(OUT)" && exit $${failed:-0}
