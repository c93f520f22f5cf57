target_sources(CotanAutoDiff PRIVATE
  Choose.cpp Fuse.cpp Gathers.cpp Intact.cpp MinCut.cpp Pairs.cpp Plan.cpp Snapshot.cpp Storage.cpp
 Checkpoint/Candidates.cpp Checkpoint/Checkpoint.cpp Checkpoint/Hooks.cpp
  Checkpoint/Replay.cpp Checkpoint/Touches.cpp Checkpoint/Units.cpp)
