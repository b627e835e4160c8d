#include "workflow/prepare.h"
#include "base/collections.h"
#include "base/files.h"
#include "lock/lock_json.h"
#include "support/helpers.h"
#include "workflow/locking.h"

namespace gpusetup {
namespace {

/// A channel and an index that have the lowest version of whatever is asked for, and an NVIDIA that
/// does not answer. It lists every question.
class FakeSources final : public Sources {
 public:
  HttpResult locate(Artifact& file) override { return unreachable(file.file_name); }
  HttpResult read(const std::string& url, std::string& /*document*/) override {
    return unreachable(url);
  }
  fs::path download(const Artifact& file) override {
    throw std::logic_error("downloaded " + file.name);
  }
  Digest download_unpinned(const std::string& url) override {
    throw std::logic_error("downloaded " + url);
  }
  Solution solve_conda(const CondaQuery& query, const Machine& /*machine*/) override {
    return solve(query.specs, ".conda");
  }
  Artifact fetch_repository(const GitAddress& address, std::optional<Date> /*as_of*/,
                            const std::vector<Artifact>& /*earlier*/) override {
    throw std::logic_error("fetched " + address.repository);
  }
  fs::path unpack_source(const Artifact& file) override { return download(file); }
  Solution solve_wheels(const WheelQuery& query, const Machine& /*machine*/) override {
    append(constraints, query.constraints);
    Strings requirements = query.requirements;
    append(requirements, also_brought);
    return solve(requirements, ".whl");
  }
  std::string conda_channel() override { return "https://channel.test"; }
  [[nodiscard]] const FetchSettings& settings() const override { return settings_; }

  Strings questions;
  Strings constraints;
  Strings also_brought;  ///< What the wheels depend on.

 private:
  HttpResult unreachable(const std::string& what) {
    questions.push_back(what);
    return {.kind = HttpResult::Kind::unreachable, .problem = "timed out"};
  }

  Solution solve(const Strings& specs, const char* extension) {
    Solution solution;
    for (const std::string& spec : specs) {
      questions.push_back(spec);
      const Strings words = split(spec, "<>=, |");
      const std::string name = split(words[0], "[").front();
      const std::string version = words.size() > 1 ? replace_all(words[1], ".*", "") : "1";
      const std::string file = join({name, version}, "-") + extension;
      Hasher hasher;
      hasher.add(file);
      solution.packages.push_back(
          {name, version, file, "https://channel.test/linux-64/" + file, hasher.finish(), 1});
    }
    return solution;
  }

  FetchSettings settings_;
};

class Prepare : public testing::Test {
 protected:
  Prepare() { settings.home = (folder.path() / "home").string(); }

  Context context() { return {settings, {}, progress, nullptr}; }

  std::unique_ptr<Prepared> run(Purpose purpose, const std::string& yaml,
                                const std::optional<LockFile>& lock_file = std::nullopt) {
    Context fresh = context();
    fresh.set_sources(sources);
    return prepare(fresh, purpose, recipe(yaml), host, lock_file);
  }

  /// Also writes the lock file, and forgets the questions that this took.
  LockFile lock(const std::string& yaml) {
    settings.recipe = (folder.path() / "test.yaml").string();
    write_file(settings.recipe, yaml);
    Context fresh = context();
    fresh.set_sources(sources);
    fresh.set_host(host);
    (void)update_lock(fresh);
    sources.questions.clear();
    return load_lock_file(lock_beside(settings.recipe), built_in_catalog()).value();
  }

  ScratchFolder folder{fs::temp_directory_path()};
  Settings settings;
  Progress progress;
  FakeSources sources;
  Machine host = linux_with("RTX 3080", "580.95.05");
};

TEST_F(Prepare, APlanAsksNoSourceAndWritesNothing) {
  const auto prepared = run(Purpose::plan, "tensorflow: 2.13\nsamples: vectorAdd");

  EXPECT_FALSE(prepared->proposal.lock.is_pinned());
  EXPECT_THAT(sources.questions, IsEmpty());
  EXPECT_FALSE(fs::exists(settings.home));
}

TEST_F(Prepare, TurnsToCondaForgeWhenNvidiaDoesNotAnswer) {
  const auto prepared = run(Purpose::apply, "cuda: 12.9\ncomponents: cudart\nsamples: vectorAdd");

  const Lock& lock = prepared->proposal.lock;
  EXPECT_EQ(lock.source, conda_source);
  EXPECT_TRUE(lock.is_pinned());
  EXPECT_EQ(lock[Part::samples].state, Part::State::unreachable);
  EXPECT_THAT(codes(prepared->proposal.findings()),
              IsSupersetOf({"source-fallback", "samples-unavailable"}));
}

TEST_F(Prepare, EveryPurposeFollowsALockFileThatFitsWithoutAQuestion) {
  const std::string yaml = "tensorflow: 2.13\npackages: [b, a]";
  const LockFile locked = lock(yaml);

  for (const Purpose purpose : {Purpose::plan, Purpose::apply, Purpose::lock, Purpose::bundle}) {
    const Lock chosen = run(purpose, yaml, locked)->proposal.lock;
    EXPECT_TRUE(same_stack(chosen, locked.at(0).lock));
  }
  EXPECT_THAT(sources.questions, IsEmpty());
}

TEST_F(Prepare, AnOutdatedLockFileIsPassedOverByApplyAndRenewedInPartByLock) {
  const LockFile locked = lock("tensorflow: 2.13");
  const std::string changed = "tensorflow: 2.13\npackages: pandas";

  (void)run(Purpose::lock, changed, locked);
  EXPECT_THAT(sources.questions, AllOf(Contains("pandas"), Not(Contains(HasSubstr("cudnn")))));

  EXPECT_THAT(codes(run(Purpose::apply, changed, locked)->proposal.findings()),
              Contains("stale-lock"));
  settings.locked = true;
  EXPECT_THAT(failure_of([&] { (void)run(Purpose::apply, changed, locked); }),
              HasSubstr("stale-lock"));
}

TEST_F(Prepare, AReleaseBeyondTheCatalogIsAddedOnlyToItsOwnCopy) {
  Context shared = context();
  const std::size_t known = shared.catalog().cuda.rows().size();
  const Version next({13, shared.catalog().cuda.rows().front().version.part(1) + 1});

  const auto prepared = prepare(shared, Purpose::plan, recipe("cuda: " + next.text()), host, {});

  EXPECT_EQ(prepared->catalog.cuda.rows().size(), known + 1);
  EXPECT_EQ(shared.catalog().cuda.rows().size(), known);
}

TEST_F(Prepare, TwoFrameworksAreSolvedTogetherAndLockedInFormat2) {
  const LockFile locked = lock("pytorch: 2.8\njax: 0.7");

  const Lock& both = locked.at(0).lock;
  EXPECT_THAT(both.frameworks, ElementsAre(Pair("jax", true), Pair("pytorch", true)));
  EXPECT_THAT(sources.constraints, Contains("nvidia-cuda-nvcc-cu12>=0,<12.9"));
  EXPECT_THAT(read_file(lock_beside(settings.recipe)), HasSubstr("\"format\": 2"));
  EXPECT_TRUE(
      same_stack(run(Purpose::apply, "jax: 0.7\npytorch: 2.8", locked)->proposal.lock, both));
  EXPECT_THAT(sources.questions, IsEmpty());
  EXPECT_EQ(lock_format(lock("pytorch: 2.8").at(0).lock), 1);
}

TEST_F(Prepare, AFrameworkBeyondTheCatalogLeavesTheLimitsOfTheOtherInPlace) {
  const Version newest = built_in_catalog().releases_of("tensorflow").front().version;
  host = linux_with("GTX 1080", "580.95.05");

  (void)run(Purpose::apply, "jax: 0.7\ntensorflow: " + newest.successor().text());

  EXPECT_THAT(sources.constraints, Contains("nvidia-cudnn-cu12>=0,<9.11"));
}

TEST_F(Prepare, AFailureToPinStillTellsTheCallersNotes) {
  settings.source = nvidia_source;
  Context fresh = context();
  fresh.set_sources(sources);
  const Finding note{"state-restored", Severity::note, "an earlier note"};

  EXPECT_THAT(failure_of([&] {
                (void)prepare(fresh, Purpose::apply, recipe("cuda: 12.9"), host, {}, {note});
              }),
              AllOf(HasSubstr("source-unreachable"), HasSubstr("an earlier note")));
}

TEST_F(Prepare, ALibraryComesFromTheWheelsThatBringIt) {
  sources.also_brought = {"nvidia-nccl-cu12==2.27.3"};

  const Lock lock = run(Purpose::apply, "pytorch: 2.8\nnccl: 2.27")->proposal.lock;

  EXPECT_FALSE(lock[Part::toolkit].is_wanted());
  EXPECT_EQ(lock.versions().at("nccl"), "2.27.3");
  EXPECT_FALSE(run(Purpose::apply, "pytorch: 2.8")->proposal.lock.provides("nccl"));
}

TEST_F(Prepare, ALibraryComesFromTheToolkitBesideWheelsWithoutIt) {
  const Lock lock = run(Purpose::apply, "pytorch: 1.13\nnccl: 2.14")->proposal.lock;

  EXPECT_THAT(lock[Part::toolkit].provides, ElementsAre("cudart", "nccl"));
}

TEST_F(Prepare, RefusesWheelsThatBringAnotherVersionThanTheCatalogSays) {
  sources.also_brought = {"nvidia-nccl-cu12==2.28.9"};

  EXPECT_THAT(failure_of([&] { (void)run(Purpose::apply, "pytorch: 2.8\nnccl: 2.27"); }),
              AllOf(HasSubstr("nccl-framework"), HasSubstr("2.28.9")));
}

}  // namespace

}  // namespace gpusetup
