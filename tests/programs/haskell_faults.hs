-- One way to waste cores for each argument.
{-# LANGUAGE BangPatterns #-}
import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.List (foldl')
import Debug.Trace
import GHC.Conc
import GHC.Stats
import System.Environment
import System.Mem

-- It allocates nothing, so it cannot be stopped for a collection.
spin :: Int -> Int -> Int
spin steps = go steps
  where
    go 0 !sum' = sum'
    go left !sum' = go (left - 1) (sum' * 3 + left)
{-# NOINLINE spin #-}

spark :: Int -> IO ()
spark value = evaluate (value `par` ())
{-# NOINLINE spark #-}

-- With no other engine to take them, the sparks' fates do not depend on timing.
alone :: IO a -> IO ()
alone action = setNumCapabilities 1 >> action >> performMajorGC

-- The values stay alive, so that their sparks are not collected.
sparkAndUse :: Int -> IO ()
sparkAndUse count = do
  let values = map (spin 2000) [1 .. count]
  mapM_ spark values >> evaluate (foldl' (+) 0 values) >> performMajorGC
  void (evaluate (last values))

marked :: String -> IO a -> IO a
marked name = bracket_ (traceEventIO ("START " ++ name)) (traceEventIO ("STOP " ++ name))

threads :: IO ()
threads = do
  done <- newEmptyMVar
  forM_ [1 .. 4 :: Int] $ \n -> do
    thread <- forkIO $ marked (show n ++ " request") (threadDelay 20000) >> putMVar done ()
    labelThread thread ("worker " ++ show n)
  marked "waiting" (replicateM_ 4 (takeMVar done))

-- Prints how long the runtime says that it waited for the other engine.
late :: IO ()
late = do
  started <- newEmptyMVar
  thread <- forkOn 1 $ putMVar started () >> void (evaluate (spin 300000000 1))
  labelThread thread "tight loop"
  takeMVar started >> threadDelay 2000 >> performMinorGC
  print . gcdetails_sync_elapsed_ns . gc =<< getRTSStats

main :: IO ()
main = do
  [fault] <- getArgs
  case fault of
    "fizzle" -> alone (sparkAndUse 4000)
    "overflow" -> alone (sparkAndUse 40000)
    "dud" -> alone $ forM_ [1 .. 4000] $ \n -> evaluate (spin 2000 n) >>= spark
    "collected" -> alone $ forM_ [1 .. 4000] (spark . spin 2000)
    "threads" -> threads
    _ -> late
